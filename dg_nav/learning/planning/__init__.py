"""From beliefs about the floor to costs to go.

A `forecast` turns the beliefs into a hopeful and an expected `outlook`. A `planner` keeps a
`column` of costs for each goal in use, which `caution` widens for the battery. For all other goals:

Small floor: `table_planner`, with `table` and `triangle`.
Large floor: `landmark_planner`, with `hierarchy`, `landmarks`, `patch`, `thrift` and `effort`.
"""
