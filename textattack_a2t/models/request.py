"""What is sent to a service, and where its reply holds the entries. No message here quotes a header or a template."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

import jmespath
from jmespath import functions

from textattack_a2t.engine.victims.function import Input
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.models.replies import entries_of

_ONE, _LIST, _LISTS = "$text", "$texts", "$rows"
_ONE_IN_PROMPT = re.compile(r"\$text\b")


class RequestTemplate:
    """The JSON body of a request, with a slot for its texts."""

    def __init__(self, source: Any) -> None:
        """`source` is --request-template: JSON, a file of it, a Python value, or None for the default."""
        self._template = {"inputs": _LIST} if source is None else _read_template(source)
        self.strings = list(_strings(self._template))
        slots = {string for string in self.strings if string in (_LIST, _LISTS)}
        if any(map(_ONE_IN_PROMPT.search, self.strings)):
            slots.add(_ONE)
        if len(slots) != 1:
            raise A2TError(
                f'--request-template needs one of "{_LIST}", "{_LISTS}" and "{_ONE}" where the texts go. In a shell, '
                "put single quotes around it."
            )
        self.takes_one_text = _ONE in slots

    def body(self, batch: Sequence[Input]) -> Any:
        """Return the body that asks about these texts."""
        return _filled(self._template, batch)


class ReplyPath:
    """A JMESPath to a reply's entries. It may call `first_word`, which reads a language model's verdict."""

    def __init__(self, path: str | None, *, one_text: bool) -> None:
        self._path = path or "@"
        self._one_text = one_text
        self.reads_free_text = "first_word(" in self._path
        try:
            self._compiled = jmespath.compile(self._path)
        except ValueError:
            raise A2TError(f"--reply-path {path!r} is no JMESPath. Give one like results[*].scores.") from None

    def entries(self, reply: Any, count: int) -> list[Any] | None:
        """Return a reply's entry for each of `count` texts, or None if it does not have that many."""
        try:
            found = self._compiled.search(reply, jmespath.Options(custom_functions=_Functions()))
        except ValueError:
            return None
        if self._one_text:
            return None if found is None else [found]
        entries = entries_of(found)
        if entries and len(entries) == 1 and count > 1 and _are_labelled(entries[0]):
            entries = entries[0]  # The hub's serverless API puts each text's best class in one inner list.
        return entries if entries is not None and len(entries) == count else None

    def followed_by(self, inner: str) -> str:
        """Return the path that applies another JMESPath to each entry."""
        if not self._one_text:
            return f"map(&{inner}, {self._path})"
        if self._path == "@" or "(@)" in inner:
            return inner.replace("(@)", f"({self._path})")
        return f"{self._path} | {inner}"


def read_headers(given: Mapping[str, str] | Sequence[str] | str | None) -> dict[str, str]:
    """Return --request-headers by name, with each $VARIABLE taken from the environment."""
    if isinstance(given, Mapping):
        lines = [f"{name}: {value}" for name, value in given.items()]
    else:
        lines = [given] if isinstance(given, str) else list(given or ())
    headers = {}
    for line in lines:
        name, colon, value = line.partition(":")
        for found in Template.pattern.finditer(value):
            variable = found["named"] or found["braced"]
            if variable and variable not in os.environ:
                raise A2TError(f"--request-headers names the variable {variable}, which is not set. Export it.")
        value = Template(value).safe_substitute(os.environ).strip()
        if not (colon and name.strip() and (name + value).isascii() and (name + value).isprintable()):
            raise A2TError("Give each of --request-headers as one line of ASCII, like 'Authorization: Bearer $TOKEN'.")
        headers[name.strip()] = value
    return headers


class _Functions(functions.Functions):
    """What a reply path may call beside JMESPath's own functions."""

    @functions.signature({"types": ["string", "null"]})
    def _func_first_word(self, text: str | None) -> str:
        """Return a text's first word in lower case, or an empty string if it has none."""
        word = re.search(r"\w+(?:-\w+)*", text or "")
        return word[0].lower() if word else ""


def _read_template(source: Any) -> Any:
    is_file = isinstance(source, Path) or (isinstance(source, str) and not source.lstrip().startswith(("{", "[", '"')))
    try:
        if is_file:
            source = Path(source).expanduser().read_bytes()
        return json.loads(source) if isinstance(source, str | bytes) else source
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else brief(error)
        raise A2TError(f"Cannot read --request-template: {cause}. Give JSON, or a file of it.") from None


def _strings(value: Any) -> Iterator[str]:
    """Yield every string among a JSON value's values."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings(list(value.values()))
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner)


def _filled(value: Any, batch: Sequence[Input]) -> Any:
    """Return a part of the template with the texts in its slots."""
    if isinstance(value, dict):
        return {key: _filled(inner, batch) for key, inner in value.items()}
    if isinstance(value, list):
        return [_filled(inner, batch) for inner in value]
    if value == _LIST:
        return list(batch)
    if value == _LISTS:
        return [[text] if isinstance(text, str) else text for text in batch]
    if value == _ONE:
        return batch[0]
    if not isinstance(value, str) or not _ONE_IN_PROMPT.search(value):
        return value
    if not isinstance(batch[0], str):
        raise A2TError(f'A prompt takes one text for "{_ONE}", and the rows are pairs. Name one with --input-columns.')
    return batch[0].join(_ONE_IN_PROMPT.split(value))


def _are_labelled(entries: Any) -> bool:
    return isinstance(entries, list) and all(isinstance(entry, dict) and "label" in entry for entry in entries)
