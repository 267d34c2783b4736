"""What the default learner infers about the floor from its moves. `floor` joins the parts.

Walls and doors: `closures`, with `barriers` and `walls`.
Slip and drift: `patterns`, with `evidence` and `quirks`.
Slow floor: `paces`, from the `logbook`.
"""
