"""`dg-nav bench deep`: the default learner beside neural networks."""
