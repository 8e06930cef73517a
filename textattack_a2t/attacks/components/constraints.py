"""The paper's two constraints on a candidate: part of speech and sentence similarity."""

from textattack.shared.validators import transformation_consists_of_word_swaps
from textattack.transformations import Transformation

from textattack_a2t.assets.models import load_encoder
from textattack_a2t.assets.presets import choose
from textattack_a2t.assets.taggers import load_tagger
from textattack_a2t.bridge.adapters import CheckAdapter
from textattack_a2t.engine.checks.encoder import Encoder
from textattack_a2t.engine.checks.similarity import Similar
from textattack_a2t.engine.checks.tags import SameTag
from textattack_a2t.options.attack import Options
from textattack_a2t.options.flags import given

MIN_SIMILARITY = 0.9  # The paper's.


class SentenceSimilarity(CheckAdapter, printed_name="SentenceSimilarity"):
    """Requires a cosine similarity to the original text. In a long text, each chunk with an edit must reach it.

    Args:
        sentence_encoder: Any sentence-transformers model, as a hub id, a folder or an object.
        min_similarity: By default 0.9.
        assets: `auto`, `paper` or `portable`, which supplies the encoder if none is given.
        stock_conventions: Compare from the first word to the last, and let the encoder truncate.
    """

    _asset = "sentence_encoder"

    def __init__(
        self,
        sentence_encoder: object = None,
        min_similarity: float | None = None,
        *,
        assets: str | None = None,
        stock_conventions: bool = False,
    ) -> None:
        super().__init__()
        self.min_similarity = given(Options.of(min_similarity=min_similarity).min_similarity, MIN_SIMILARITY)
        model = choose("sentence_encoder", sentence_encoder, assets)
        if hasattr(model, "encode") and not isinstance(model, str):
            self.sentence_encoder = type(model).__name__
            self._encoder = Encoder(model)
        else:
            self.sentence_encoder = str(model)
            self._encoder = load_encoder(str(model))
        self._model = self._encoder.model  # `Attack.cuda_` moves the modules that it finds as attributes.
        self._stock_conventions = stock_conventions

    def _part(self) -> Similar:
        return Similar(self._encoder, self.min_similarity, self._stock_conventions)

    def extra_repr_keys(self) -> list[str]:
        """Name the settings that are printed."""
        return ["sentence_encoder", "min_similarity"]


class SamePartOfSpeech(CheckAdapter, printed_name="SamePartOfSpeech"):
    """Requires a new word to get the old one's universal tag, among four words before it and three after.

    Args:
        pos_tagger: `portable`, `nltk`, `flair`, `none`, or a Flair model's hub id or file.
        assets: `auto`, `paper` or `portable`, which supplies the tagger if none is given.
        stock_conventions: Where a word occurs twice in that window, read the tag of the first.
    """

    _asset = "pos_tagger"
    _alike: frozenset[str] = frozenset()  # Two tags that a subclass lets stand for each other.

    def __init__(
        self, pos_tagger: str | None = None, *, assets: str | None = None, stock_conventions: bool = False
    ) -> None:
        super().__init__()
        self.pos_tagger = str(choose("pos_tagger", pos_tagger, assets))
        self._check = SameTag(load_tagger(self.pos_tagger), stock_conventions, self._alike)
        self._model = self._check.tagger.model  # `Attack.cuda_` moves the modules that it finds as attributes.

    def _part(self) -> SameTag:
        return self._check

    def check_compatibility(self, transformation: Transformation) -> bool:
        """Tell whether a transformation swaps words, since only then is there an old tag to compare."""
        return super().check_compatibility(transformation) and transformation_consists_of_word_swaps(transformation)

    def extra_repr_keys(self) -> list[str]:
        """Name the settings that are printed."""
        return ["pos_tagger"]
