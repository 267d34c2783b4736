# A small room with a slow rug in the middle, which the robot soon learns to drive round.
dock: [0.25, 1.25, 0.0]
battery_run_time: 600
battery_charge_time: 40
floor: |
  ........
  ...~~.#.
  ...~~...
  .#.~~...
  .......*
