"""Keeping a service's keys out of everything that is written or shown."""

import html
import logging
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

_URL = re.compile(r"(https?://)(?:[^/?#]*@)?([^/?#]*)(.*)", re.IGNORECASE | re.DOTALL)
_PRIVATE_FLAGS = ("--request-headers", "--request-template")
_SHORTEST_KEY = 4  # Shorter strings occur everywhere, and protect nothing.
_LONG_KEY = 8
_QUOTED_CHARACTERS = 160
HIDDEN = "…"


def is_url(source: object) -> bool:
    """Return whether something is a string that starts with http:// or https://."""
    return isinstance(source, str) and _URL.match(source) is not None


def shown_url(text: str) -> str:
    """Return a text in which any URL has only its scheme and host, since a key may be anywhere else in it."""

    def shortened(url: re.Match[str]) -> str:
        scheme, host, rest = url.groups()
        return f"{scheme}{host}/{HIDDEN}" if rest.strip("/") else f"{scheme}{host}"

    return _URL.sub(shortened, text)


def shown_arguments(arguments: Sequence[str]) -> Iterator[str]:
    """Yield a command line's arguments without its headers, its request template or the private parts of a URL."""
    in_private_flag = False
    for argument in arguments:
        if not argument.startswith("-"):
            yield HIDDEN if in_private_flag else shown_url(argument)
            continue
        flag, equals, _ = argument.partition("=")
        in_private_flag = any(name.startswith(flag) for name in _PRIVATE_FLAGS)  # A flag may be abbreviated.
        yield f"{flag}={HIDDEN}" if in_private_flag and equals else shown_url(argument)


class Keys:
    """Whatever in a request may be a key, for taking out of what a service or a library says."""

    def __init__(self, url: str, headers: Iterable[str], template: Iterable[str]) -> None:
        """`headers` are the headers' values, and `template` is every string in the request's template."""
        authority, path, query = re.findall(r"//([^/?#]*)([^?]*)\??(.*)", url, re.DOTALL)[0]
        user = unquote(authority.rpartition("@")[0])
        credentials = [*user.split(":"), b64encode(user.encode()).decode()]
        credentials += [part for value in headers for word in value.split() for part in (word, *re.split("[=;]", word))]
        in_query = [query, *(pair.partition("=")[2] or pair for pair in query.split("&"))]
        elsewhere = [part for part in (*path.split("/"), *template) if len(part) >= _LONG_KEY]
        self._possible = _pattern([*credentials, *in_query, *elsewhere], _SHORTEST_KEY)
        with_digits = [part for part in (*in_query, *elsewhere) if any(map(str.isdigit, part))]
        self._likely = _pattern([*credentials, *with_digits], _LONG_KEY)

    def scrub(self, text: str) -> str:
        """Return a text without anything that may be a key."""
        return self._possible.sub(HIDDEN, text)

    def quote(self, text: str) -> str:
        """Return a service's words for a message: scrubbed first, and only then put on one line and cut short."""
        return " ".join(self.scrub(text).split())[:_QUOTED_CHARACTERS]

    def are_in(self, text: str) -> bool:
        """Return whether a text holds something that is very likely a key, and not just a word of the request."""
        return self._likely.search(text) is not None

    def scrub_record(self, record: logging.LogRecord) -> bool:
        """Scrub a log record in place. This is a `logging` filter that lets every record through."""
        record.msg = self.scrub(record.getMessage())
        record.args = ()
        return True


def _pattern(keys: Iterable[str], shortest: int) -> re.Pattern[str]:
    """Return a pattern for these keys, in either case and however their punctuation is escaped."""
    forms = {form for key in keys for form in (key, unquote(key)) if len(form) >= shortest}
    alternatives = ["".join(map(_escapes, form)) for form in sorted(forms, key=len, reverse=True)]
    return re.compile("|".join(alternatives) or "(?!)", re.IGNORECASE)


def _escapes(character: str) -> str:
    """Return a pattern for a character as itself, or as JSON, Python, a URL or HTML would write it."""
    if character.isascii() and character.isalnum():
        return character
    code = ord(character)
    in_url = "".join(f"%{byte:02x}" for byte in character.encode())
    in_html = [html.escape(character), f"&#{code};", f"&#x{code:x};"]
    spellings = "|".join(map(re.escape, [*in_html, in_url, f"u{code:04x}", character]))
    return rf"\\{{0,8}}(?:{spellings})"
