"""Worlds to learn in: their file format and their simulators."""
