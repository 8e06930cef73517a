"""Quietening TextAttack's first import, which downloads six of NLTK's packages and would wait for each in vain."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quiet() -> Iterator[None]:
    """Within this block, silence NLTK's downloads, and skip the rest once one has failed. Then say so in one line."""
    import nltk

    download = nltk.download
    failed = False

    def until_one_fails(package: str) -> bool:
        nonlocal failed
        failed = failed or not download(package, quiet=True, print_error_to=io.StringIO())
        return not failed

    nltk.download = until_one_fails
    try:
        yield
    finally:
        nltk.download = download
    if failed:
        print("textattack: NLTK's data is out of reach. `--assets portable` needs none of it.", file=sys.stderr)
