"""Keeping a service's keys out of everything that is written or shown."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote, unquote

_URL = re.compile(r"(https?://)(?:[^/?#]*@)?([^/?#]*)(.*)", re.IGNORECASE | re.DOTALL)
_PRIVATE_FLAGS = ("--request-headers", "--request-template")
HIDDEN = "…"


def is_url(source: object) -> bool:
    return isinstance(source, str) and _URL.match(source) is not None


def shown_url(text: str) -> str:
    """With only the scheme and host of a URL in it, since a key may be anywhere else."""
    return _URL.sub(lambda url: url[1] + url[2] + f"/{HIDDEN}" * bool(url[3].strip("/")), text)


def shown_arguments(arguments: Sequence[str]) -> Iterator[str]:
    private = False
    for argument in arguments:
        if argument.startswith("--"):
            flag, equals, _ = argument.partition("=")
            private = any(name.startswith(flag) for name in _PRIVATE_FLAGS)  # A flag may be abbreviated.
            yield flag + equals + HIDDEN if private and equals else shown_url(argument)
        else:
            private &= not argument.startswith("-")
            yield HIDDEN if private else shown_url(argument)


class Keys:
    """Whatever may be a key, for taking out of what a service or a library says."""

    def __init__(self, url: str, headers: Iterable[str], template: Iterable[str]) -> None:
        user, _, rest = url.partition("//")[2].rpartition("@")
        path, _, query = re.sub(r"^[^/?#]*", "", rest).partition("?")
        sure = [*user.split(":"), *(pair.rpartition("=")[2] for pair in query.split("&")), query]
        sure += [word for value in headers for word in value.split()]
        likely = [part for part in (*path.split("/"), *template) if len(part) >= 8]
        forms = {form for key in (*sure, *likely) for form in (key, unquote(key), quote(key)) if len(form) >= 4}
        self._pattern = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))) or "(?!)")

    def scrub(self, text: str) -> str:
        return self._pattern.sub(HIDDEN, text)

    def scrub_record(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self.scrub(record.getMessage()), ()
        return True
