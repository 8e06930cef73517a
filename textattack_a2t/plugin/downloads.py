"""TextAttack's first import downloads six of NLTK's packages. Without a network, each would wait and complain."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quiet() -> Iterator[None]:
    import nltk

    download, failed = nltk.download, False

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
