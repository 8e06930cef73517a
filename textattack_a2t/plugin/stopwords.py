"""English stop words for machines without NLTK's download, where ``import textattack`` would fail."""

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
    """NLTK's corpus, except that English is answered from memory for as long as the download is missing.

    A data folder inside the package would be refused by NLTK wherever the umask makes it group-writable.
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
    """Put the fallback in the place of NLTK's corpus, if that cannot give the English stop words."""
    import nltk.corpus

    try:
        nltk.corpus.stopwords.words("english")
    except (LookupError, OSError):
        nltk.corpus.stopwords = _Fallback(nltk.corpus.stopwords)
