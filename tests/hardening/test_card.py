"""The section that `harden` keeps in a model's card."""

from textattack_a2t.hardening.card import write_section


def test_a_section_is_replaced_unless_it_has_been_edited(tmp_path):
    card = tmp_path / "README.md"
    card.write_text("# A model\n\n## Before and after\n\n- As an earlier release wrote it.\n- A note.\n")
    start = card.read_text()
    write_section(card, ["first"])
    write_section(card, ["second"])
    assert card.read_text().startswith(start) and "first" not in card.read_text()

    card.write_text(card.read_text().replace("second", "second, with a note"))
    write_section(card, ["third"])
    write_section(card, ["fourth"])
    assert "second, with a note" in card.read_text() and "fourth" in card.read_text()
    assert "third" not in card.read_text()
