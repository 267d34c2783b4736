"""The robot's pose and surroundings, from odometry and scans. Start at `pipeline`."""
