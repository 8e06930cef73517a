"""Show users' text safely, and spell out the characters that the eye would miss."""

import logging
import re
import unicodedata

# The characters that steer a terminal or reorder a line: controls but for tab and newline, lone surrogates, and
# Unicode's Bidi_Control. Joiners are not among them, since they belong to ordinary text.
STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_LAST_EVERYDAY_LETTER = "\u017f"  # The end of Latin Extended-A, which holds the accented letters of European languages.
_LOOK_ALIKES_NAMED = 3


def visible(text: str) -> str:
    """Replace each character that would steer a terminal or reorder a line with its Python escape."""
    return STEERING.sub(lambda match: ascii(match[0])[1:-1], text)


def code_point(character: str) -> str:
    """Return a character's code point, written as in U+0430."""
    return f"U+{ord(character):04X}"


def is_invisible(character: str) -> bool:
    """Tell whether a character takes no room, as a zero-width space or a variation selector does."""
    return unicodedata.category(character) == "Cf" or "VARIATION" in unicodedata.name(character, "")


def disguises(old: str, new: str, kind: str | None) -> list[str]:
    """Return the invisible and look-alike characters that an edit put in, each once.

    `kind` is the kind of edit, or None for another author's attack.
    """
    added = [character for character in dict.fromkeys(new) if character not in old]
    return [character for character in added if is_invisible(character) or _is_look_alike(character, old, kind)]


def revealed(old: str, new: str, kind: str | None) -> str:
    """Return an edit's new text with its disguises named, as in h⟨U+200B⟩ate and hаte⟨U+0430⟩.

    An invisible character is named in its place. Look-alikes are named after the text, which thus stays readable.
    """
    found = disguises(old, new, kind)
    text = new.translate(
        {ord(character): f"⟨{code_point(character)}⟩" for character in found if is_invisible(character)}
    )
    look_alikes = [code_point(character) for character in found if not is_invisible(character)]
    if not look_alikes:
        return text
    if len(look_alikes) > _LOOK_ALIKES_NAMED:
        look_alikes = [*look_alikes[:_LOOK_ALIKES_NAMED], "…"]
    return f"{text}⟨{' '.join(look_alikes)}⟩"


def escape_record(record: logging.LogRecord) -> bool:
    """Apply `visible` to a log message. This is a logging filter that lets every message through."""
    record.msg = visible(record.getMessage())
    record.args = ()
    return True


def _is_look_alike(added: str, old: str, kind: str | None) -> bool:
    """Tell whether a character that an edit added stands in for another."""
    if kind == "look-alike":
        return True
    if kind == "whole-text":
        return not added.isascii()
    return kind is None and old.isascii() and added > _LAST_EVERYDAY_LETTER
