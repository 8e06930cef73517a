"""The user's own lists of words and phrases that an attack must leave alone."""

from collections.abc import Iterable
from pathlib import Path

import nltk.corpus
import regex

from textattack_a2t.data.files import UNREADABLE, decode, read_bytes
from textattack_a2t.errors import A2TError, brief


def load_phrases(source: str | Path | Iterable[str]) -> list[str]:
    """Return the distinct phrases of a list, or of a file that has one on each line."""
    if isinstance(source, str | Path):
        try:
            source = decode(str(source), read_bytes(Path(source).expanduser())).splitlines()
        except A2TError:
            raise
        except UNREADABLE as error:
            raise A2TError(
                f"Cannot read {source}: {brief(error)}. Give --protect a file, or in Python a list."
            ) from error
    return sorted({" ".join(str(phrase).split()) for phrase in source} - {""})


def load_stop_words(source: str | Path | Iterable[str]) -> list[str]:
    """Return the words of a list of words and phrases, of a file of them, or of one of NLTK's languages, or "none"."""
    if not isinstance(source, str | Path):
        return _words(" ".join(map(str, source)))
    if source == "none":
        return []
    path = Path(source).expanduser()
    try:
        if path.is_file():
            return _words(decode(str(path), read_bytes(path)))
        return nltk.corpus.stopwords.words(str(source).lower())
    except A2TError:
        raise
    except (*UNREADABLE, LookupError) as error:
        cause = brief(error) if path.is_file() else "it is neither a file nor a language that NLTK has here"
        raise A2TError(
            f"Cannot read the stop words {str(source)!r}: {cause}. Give --stop-words a file of words or `none`, or "
            "run `python -m nltk.downloader stopwords`."
        ) from error


def _words(text: str) -> list[str]:
    return regex.findall(r"[\w'’-]+", text)
