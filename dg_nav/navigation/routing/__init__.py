"""Teaches the learner from the robot's moves, and asks it for routes. Start at `knowledge`."""
