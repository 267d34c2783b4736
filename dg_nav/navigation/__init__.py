"""From poses, scans and goals to velocity commands. No ROS, clock or thread is used here."""
