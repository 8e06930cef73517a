"""TextAttack's own `a2t`, built by its own recipe on the assets that ours is given."""

from collections.abc import Mapping
from functools import partial
from typing import Any
from unittest.mock import patch

import nltk
import numpy as np
from textattack import Attack
from textattack.attack_recipes import a2t_yoo_2021 as recipe
from textattack.constraints.semantics.sentence_encoders import SBERT
from textattack.shared import WordEmbedding
from textattack.transformations import WordSwapMaskedLM

from textattack_a2t.assets.taggers import PortableTagger
from textattack_a2t.engine.edits.synonyms import NEIGHBOURS


def build_stock(wrapper: Any, table: Mapping[str, list[str]], encoder: str, masked_lm: str | None = None) -> Attack:
    """Return TextAttack's `a2t`, or with a masked language model its `a2t-mlm`, on these assets."""
    with (
        patch.dict(
            "textattack.shared.utils.GLOBAL_OBJECTS", textattack_counterfitted_GLOVE_embedding=embedding_of(table)
        ),
        patch.object(recipe, "SBERT", lambda **options: SBERT(**{**options, "model_name": encoder})),
        patch.object(recipe, "WordSwapMaskedLM", partial(WordSwapMaskedLM, masked_language_model=masked_lm)),
    ):
        return recipe.A2TYoo2021.build(wrapper, mlm=masked_lm is not None)


def pad_to_the_batch(tokenizer: Any) -> None:
    """Mend stock's largest cost, which is that it pads every text to the model's full length."""

    class Mended(type(tokenizer)):  # type: ignore[misc]
        """Pads to the longest text in a batch."""

        def __call__(self, *args: Any, **options: Any) -> Any:
            if options.get("padding") == "max_length":
                options["padding"] = "longest"
            return super().__call__(*args, **options)

    tokenizer.__class__ = Mended


def use_the_portable_tagger() -> None:
    """From now on in this process, give stock's calls of NLTK's tagger to ours, which needs no download."""

    def pos_tag(words: list[str], **_: object) -> list[tuple[str, str]]:
        return list(zip(words, PortableTagger().tag([words])[0], strict=True))

    nltk.pos_tag = pos_tag


def embedding_of(table: Mapping[str, list[str]]) -> WordEmbedding:
    """Return a TextAttack embedding in which each word's nearest neighbours are its synonyms in the table."""
    words = sorted({*table, *(word for neighbours in table.values() for word in neighbours)})
    index = {word: i for i, word in enumerate(words)}
    # Stock skips a row's first entry, and drops a swap of a word for itself.
    nearest = np.tile(np.arange(len(words))[:, None], NEIGHBOURS + 1)
    for word, neighbours in table.items():
        kept = neighbours[:NEIGHBOURS]
        nearest[index[word], 1 : 1 + len(kept)] = [index[other] for other in kept]
    # Equal vectors, because the table has already applied the cosine limit.
    return WordEmbedding(np.ones((len(words), 2), np.float32), index, dict(enumerate(words)), nearest)
