"""An edited text's pieces."""

from hypothesis import given
from hypothesis import strategies as st

from textattack_a2t.report.document import Edit
from textattack_a2t.report.pieces import ADDED_ROLES, edited_text, legend, pieces_of

STRETCH = st.builds(
    lambda text, times: text * times, st.text("ab ]^\\-\u0430\u200b", max_size=8), st.sampled_from([1, 90])
)


@given(before=STRETCH, old=STRETCH, new=STRETCH, after=STRETCH, kind=st.sampled_from([None, "look-alike", "pad"]))
def test_the_pieces_make_up_both_texts(before, old, new, after, kind):
    pieces = pieces_of(before + old + after, [Edit("text", len(before), len(before + old), new, kind)])
    assert edited_text(pieces) == before + new + after
    assert "".join(piece.text for piece in pieces if piece.role not in ADDED_ROLES) == before + old + after


def test_only_the_disguising_characters_are_marked():
    pieces = pieces_of("I hate it", [Edit("text", 2, 6, "h\u0430t\u200be", "look-alike")])
    assert [(piece.role, piece.text) for piece in pieces[1:-1]] == [
        ("old", "hate"),
        ("new", "h"),
        ("look-alike", "\u0430"),
        ("new", "t"),
        ("invisible", "\u200b"),
        ("new", "e"),
    ]
    assert legend(pieces) == "U+0430 cyrillic small letter a, U+200B zero width space"


def test_a_stray_mark_is_marked_with_its_letter():
    pieces = pieces_of("hate", [Edit("text", 0, 4, "ha\u0310te", "look-alike")])
    assert [piece.text for piece in pieces if piece.role == "look-alike"] == ["a\u0310"]
    assert legend(pieces) == "U+0310 combining candrabindu"


def test_added_text_in_another_script_is_no_disguise():
    assert legend(pieces_of("spam", [Edit("text", 0, 0, "спасибо ", None)])) == ""
