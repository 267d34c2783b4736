"""`dg-nav bench fleet`: robots that share experience."""
