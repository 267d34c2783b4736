import pytest

from dg_nav.checks import check_keys, number, numbers


def test_a_mistyped_or_missing_key_is_named():
    with pytest.raises(ValueError, match="unknown key 'slpi'; did you mean 'slip'"):
        check_keys({"slpi": 1}, "the world", optional=["slip"])
    with pytest.raises(ValueError, match="the world lacks the key 'floor'"):
        check_keys({}, "the world", required=["floor"])


@pytest.mark.parametrize("value", ["0,5", True, None, float("nan"), 10**400, -1, 2])
def test_only_numbers_in_range_pass(value):
    with pytest.raises(ValueError, match="slip must be"):
        number(value, "slip", 0, 1)


def test_a_list_has_its_length():
    assert numbers([1, 2.5], "drift", 2) == (1.0, 2.5)
    with pytest.raises(ValueError, match="list of 2 numbers"):
        numbers([1, 5, 2, 5], "drift", 2)
