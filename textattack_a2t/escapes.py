"""Users' text, made safe to show."""

import logging
import re

# Controls but for tab and newline, lone surrogates, and Unicode's Bidi_Control. Joiners belong to ordinary text.
_HIDDEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Spell out, as Python's escapes, the characters that would steer a terminal or reorder what is shown."""
    return _HIDDEN.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_record(record: logging.LogRecord) -> bool:
    """A logging filter that lets every message through, made visible."""
    record.msg, record.args = visible(record.getMessage()), ()
    return True
