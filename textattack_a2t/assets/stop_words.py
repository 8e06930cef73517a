"""Stop words for other languages."""

from collections.abc import Iterable
from pathlib import Path

import nltk.corpus
import regex

from textattack_a2t.data.files import UNREADABLE, decode, read_bytes
from textattack_a2t.errors import A2TError, brief


def load_phrases(source: str | Path | Iterable[str]) -> list[str]:
    """From a list, or a file with one on each line."""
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
    """From words and phrases, a file of them, one of NLTK's languages, or "none"."""
    if not isinstance(source, str | Path):
        return _words(" ".join(map(str, source)))
    if source == "none":
        return []
    try:
        if (path := Path(source).expanduser()).is_file():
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
