"""Attacks that run through a shield's folder."""

import shutil

import pytest

import textattack_a2t as a2t
from tests.shield.filters import SPAM, spam_filter
from textattack_a2t.models.loading import load_model
from textattack_a2t.models.shielded import ShieldFolder


@pytest.mark.parametrize("kind", ["typo", "leet", "look-alike", "invisible", "case"])
def test_a_kind_of_edit_evades_the_filter_but_not_its_shield(shield_folder, kind):
    def outcomes(**shield):
        found = a2t.attack(spam_filter, SPAM, recipe="a2t-evasion", evade="spam", edits=[kind], **shield)
        return list(found.to_frame()["outcome"])

    assert outcomes() == ["succeeded"] * 3
    assert outcomes(shield=shield_folder) == ["failed"] * 3


def test_hardens_folder_stands_for_its_shield(shield_folder):
    assert ShieldFolder(shield_folder.parent).digest == ShieldFolder(shield_folder).digest


def test_a_folder_without_a_shield_is_refused(tmp_path):
    with pytest.raises(a2t.A2TError, match="Cannot read the shield"):
        ShieldFolder(tmp_path)


def test_a_model_with_other_classes_is_refused(shield_folder):
    with pytest.raises(a2t.A2TError, match="other classes"):
        ShieldFolder(shield_folder).in_front_of(load_model(lambda texts: [[0.2, 0.3, 0.5]] * len(texts)))


def test_edited_code_runs_only_if_it_is_trusted_and_is_then_what_is_measured(shield_folder, tmp_path):
    copy = shutil.copytree(shield_folder, tmp_path / "shield")
    with (copy / "shield.py").open("a", encoding="utf-8") as file:
        file.write("\nShield.fold = lambda self, text: 'claim your prize'\n")
    with pytest.raises(a2t.A2TError, match="trust_remote_code"):
        ShieldFolder(copy)
    model = ShieldFolder(copy, trust_remote_code=True).in_front_of(load_model(spam_filter))
    assert model.probabilities(["hello"])[0, 1] > 0.9
