"""The node's rows of `dg-nav bench speed`: the real process, over real DDS, in real time."""
