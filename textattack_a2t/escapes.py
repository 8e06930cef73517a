"""Users' text, made safe to show."""

import logging
import re
import unicodedata

# Controls but for tab and newline, lone surrogates, and Unicode's Bidi_Control. Joiners belong to ordinary text.
_HIDDEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Spell out, as Python's escapes, the characters that would steer a terminal or reorder what is shown."""
    return _HIDDEN.sub(lambda match: ascii(match[0])[1:-1], text)


def revealed(old: str, new: str, kind: str | None) -> str:
    """An edit's new text, with what the eye would miss spelled out. Others' attacks name no kind."""
    added = [one for one in dict.fromkeys(new) if one not in old]
    hidden = [one for one in added if unicodedata.category(one) == "Cf" or "VARIATION" in unicodedata.name(one, "")]
    foreign = kind is None and old.isascii()
    twins = [one for one in added if one not in hidden and (kind == "look-alike" or (foreign and ord(one) > 0x17F))]
    points = " ".join([*(f"U+{ord(one):04X}" for one in twins[:3]), *["…"] * (len(twins) > 3)])
    return "".join(ascii(one)[1:-1] if one in hidden else one for one in new) + f"⟨{points}⟩" * bool(twins)


def escape_record(record: logging.LogRecord) -> bool:
    """A logging filter that lets every message through, made visible."""
    record.msg, record.args = visible(record.getMessage()), ()
    return True
