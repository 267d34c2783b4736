"""What to do next: goals, rounds and exploring. Start at `agenda`."""
