"""A built-in list of English stop words. Without it, ``import textattack`` fails where NLTK's data is missing."""

from typing import Any

# The words of NLTK's English list, which the paper's attack leaves alone.
_LIST = """
a about above after again against ain all am an and any are aren aren't as at be because been before being below
between both but by can couldn couldn't d did didn didn't do does doesn doesn't doing don don't down during each few
for from further had hadn hadn't has hasn hasn't have haven haven't having he he'd he'll he's her here hers herself
him himself his how i i'd i'll i'm i've if in into is isn isn't it it'd it'll it's its itself just ll m ma me mightn
mightn't more most mustn mustn't my myself needn needn't no nor not now o of off on once only or other our ours
ourselves out over own re s same shan shan't she she'd she'll she's should should've shouldn shouldn't so some such t
than that that'll the their theirs them themselves then there these they they'd they'll they're they've this those
through to too under until up ve very was wasn wasn't we we'd we'll we're we've were weren weren't what when where
which while who whom why will with won won't wouldn wouldn't y you you'd you'll you're you've your yours yourself
yourselves
"""
ENGLISH = tuple(_LIST.split())


class _Fallback:
    """A wrapper around NLTK's stop word corpus that returns our English list while NLTK's data is missing.

    We do not ship the list as an NLTK data folder, because NLTK refuses a folder that is group-writable, and some
    umasks would install it that way.
    """

    def __init__(self, corpus: Any) -> None:
        self._corpus = corpus

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._corpus, name)

    def words(self, fileids: Any = None, *args: Any, **kwargs: Any) -> list[str]:
        """Return a language's stop words from NLTK, or ours for English if NLTK has none."""
        try:
            return self._corpus.words(fileids, *args, **kwargs)
        except (LookupError, OSError):
            if fileids != "english":
                raise
            return list(ENGLISH)


def provide() -> None:
    """Replace `nltk.corpus.stopwords` with `_Fallback` if NLTK cannot load its English stop words."""
    import nltk.corpus

    try:
        nltk.corpus.stopwords.words("english")
    except (LookupError, OSError):
        nltk.corpus.stopwords = _Fallback(nltk.corpus.stopwords)
