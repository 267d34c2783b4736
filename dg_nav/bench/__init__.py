"""Experiments, and the rival methods that run in them.

`dg-nav bench NAME` starts in `NAME.py`, or in `NAME/command.py`. The exceptions are `worlds` and
`ablation`, which are `races` like `dg-nav compare`. The other files are shared: `jobs` and
`cluster` run the work, `scoring` judges a learner on one of the `named_worlds`, and `summary` and
`plots` show the figures.
"""
