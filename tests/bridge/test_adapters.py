"""Our components print under fixed names."""

from textattack.shared import AttackedText

from textattack_a2t.bridge.adapters import GuardAdapter, part_of
from textattack_a2t.engine.checks.guards import StopWords

GUARD = StopWords(frozenset({"the"}))


class Renamed(GuardAdapter, printed_name="KeepWords"):
    def _part(self):
        return GUARD


class UsersOwn(Renamed):
    pass


def test_a_class_keeps_its_printed_name_and_a_users_subclass_has_its_own():
    assert (str(Renamed()), str(UsersOwn())) == ("KeepWords", "UsersOwn")


def test_a_generic_adapter_prints_and_acts_as_a_class_would():
    constraint = GuardAdapter.of(GUARD, "KeepWords", {"hidden": 1}, count=1)
    assert str(constraint) == "KeepWords(\n  (count):  1\n)"
    assert part_of(constraint) is GUARD and constraint.hidden == 1
    assert constraint._get_modifiable_indices(AttackedText("the film")) == {1}
