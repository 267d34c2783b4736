"""`dg-nav bench speed`: the solver and the table, timed beside their rivals."""
