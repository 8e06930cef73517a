"""Users' text in logs and terminals."""

import pytest

from textattack_a2t.escapes import revealed, visible


def test_what_would_steer_a_terminal_is_spelled_out_and_ordinary_text_is_not():
    assert visible("a\x1b[2J\u202e\ud800") == "a\\x1b[2J\\u202e\\ud800"
    ordinary = "tab\tand\nline 👩\u200d👩 می\u200cروم"
    assert visible(ordinary) == ordinary


@pytest.mark.parametrize(
    ("old", "new", "kind", "shown"),
    [
        ("hate", "h\u200bate", "invisible", "h⟨U+200B⟩ate"),
        ("hate", "h\u0430te", "look-alike", "h\u0430te⟨U+0430⟩"),
        ("hate", "h\u0430te", None, "h\u0430te⟨U+0430⟩"),
        ("hate", "ha\u0336te", "look-alike", "ha\u0336te⟨U+0336⟩"),
        ("hate", "ｈａｔｅ", "whole-text", "ｈａｔｅ⟨U+FF48 U+FF41 U+FF54 …⟩"),
        ("hate", "h_a_t_e", "whole-text", "h_a_t_e"),
        ("bar", "café", None, "café"),
        ("дом", "здание", None, "здание"),
    ],
)
def test_disguises_are_named_in_one_notation(old, new, kind, shown):
    assert revealed(old, new, kind) == shown
