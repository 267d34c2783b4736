import pytest


@pytest.fixture
def base(shared):
    """The module's one navigator, which its own fixture `shared` starts, put back at the start."""
    shared.reset()
    return shared
