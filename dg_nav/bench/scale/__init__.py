"""`dg-nav bench scale`: floors too large for the full table."""
