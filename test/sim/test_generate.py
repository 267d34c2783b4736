from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from dg_nav.sim.generate import generate_door_world, generate_world


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 10**6), st.sampled_from([generate_world, generate_door_world]))
def test_worlds_are_repeatable_small_and_connected_with_doors_shut(seed, generate):
    world = generate(seed)
    assert world.rows == generate(seed).rows
    assert world.width * world.height <= 500
    assert ndimage.label(~world.walls & ~world.doors)[1] == 1


def test_every_feature_is_in_some_worlds_and_not_in_others():
    worlds = [generate_world(seed) for seed in range(40)]
    for tile in "#~*":
        assert {tile in "".join(world.rows) for world in worlds} == {True, False}
    assert {any(world.drift) for world in worlds} == {True, False}
    assert len({world.slip for world in worlds}) > 4


def test_a_door_world_has_one_door_with_floor_on_two_sides():
    worlds = [generate_door_world(seed) for seed in range(40)]
    for world in worlds:
        assert world.doors.sum() == 1
        assert (ndimage.binary_dilation(world.doors) & ~world.walls).sum() == 3
    assert len({world.door_period for world in worlds}) > 4
