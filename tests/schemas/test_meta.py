import pytest

from qads.schemas import meta
from tests.builders import session


def having(**fields):
    return session("PD").model_copy(update={"meta": fields})


@pytest.mark.parametrize(
    ("key", "ours", "theirs"),
    [
        (meta.METHOD, "vote", "crowdsourced"),
        (meta.REVIEW, True, "five stars"),
        (meta.AUDIT, {"turns": [1]}, "passed"),
        (meta.CLEANING, {"phone": 2}, {"room": "kitchen"}),
    ],
)
def test_a_value_of_another_shape_is_the_users(key, ours, theirs):
    assert key.get(having(**{key.name: ours})) == ours
    assert key.get(having(**{key.name: theirs})) is None


def test_a_column_with_our_name_and_shape_is_kept_and_not_obeyed():
    record = having(**meta.with_user_fields({"system": "Android", "shop": "a"}))
    assert record.meta["system"] == "Android"
    assert meta.SYSTEM.get(record) is None
    assert meta.with_user_fields({"shop": "a"}) == {"shop": "a"}


def test_setting_our_key_keeps_the_users_value():
    record = meta.SELECTED_BY.added_to(having(**meta.with_user_fields({"selected_by": "Kim"})), "fast")
    assert (meta.SELECTED_BY.get(record), record.meta["user_selected_by"]) == ("fast", "Kim")
    assert meta.AUDIT.added_to(having(audit="passed"), {"turns": [0]}).meta["user_audit"] == "passed"
