"""Keeps the experience of several robots the same. Start at `member`."""
