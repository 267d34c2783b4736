"""`dg-nav bench drive`: the control cycle on the built-in simulator."""
