"""`dg-nav compare`, `bench worlds` and `bench ablation`: learners raced on grid worlds."""
