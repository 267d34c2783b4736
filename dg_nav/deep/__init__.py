"""Gymnasium environments, which importing this package registers, and agents in PyTorch.

All of it is the optional extra `deep`. Nothing that runs on a robot imports it.
"""

from gymnasium import register

register("dg_nav/Grid-v0", "dg_nav.deep.grid_env:GridEnv", max_episode_steps=200)
register(
    "dg_nav/Drone-v0",
    "dg_nav.deep.drone_env:DroneEnv",
    vector_entry_point="dg_nav.deep.drone_env:DroneVectorEnv",
)
