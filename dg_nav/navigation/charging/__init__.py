"""When to go home, where that is, and how to dock. Start at `energy`."""
