import pytest

from dg_nav.sim.drone import CHARGER, DroneWorld

EAST, WEST = 0, 2


def test_a_drone_that_never_charges_falls_on_move_40():
    world = DroneWorld()
    while not world.over:
        world.step(EAST)
    assert (world.moves_made, world.flat, world.charge) == (40, True, 0)
    with pytest.raises(ValueError, match="over"):
        world.step(EAST)


def test_charging_comes_before_the_drain_and_an_episode_is_100_moves():
    world = DroneWorld()
    world.cell = CHARGER + 1
    while not world.over:
        assert world.step(WEST).charged
        assert world.charge == 0.975
    assert (world.moves_made, world.flat) == (100, False)


def test_the_next_delivery_is_anywhere_but_here_or_the_charger():
    world, goals = DroneWorld(), set()
    for _ in range(400):
        world.reset()
        world.cell, world.goal = 6, 7
        assert world.step(EAST).delivered
        assert world.deliveries == 1
        goals.add(world.goal)
    assert goals == set(range(25)) - {7, CHARGER}
