"""What people are shown of the floor, in RViz and in the report. Start at `footing`."""
