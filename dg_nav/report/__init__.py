"""Pictures and reports of what the robot knows."""
