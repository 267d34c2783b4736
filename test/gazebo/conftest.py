import pytest
from support.simulators import why_no_gazebo


@pytest.fixture(autouse=True)
def _needs_gazebo():
    if reason := why_no_gazebo():
        pytest.skip(reason)
