"""The nodes of the two robot simulators, and one that sends them random goals."""
