"""`dg-nav bench soak`: days of simulated driving under faults."""
