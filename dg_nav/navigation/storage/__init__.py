"""The moves that the robot has made, in memory and on disk. Start at `experience`."""
