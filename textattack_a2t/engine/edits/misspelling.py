"""Random misspellings of a text, with no model: what a careless but harmless writer might send."""

import random

from textattack_a2t.engine.edits.common_words import common_words
from textattack_a2t.engine.edits.kinds import RESPELLINGS
from textattack_a2t.engine.text import Edit, Text, has_letter, spliced

_KINDS = ("typo", "any-letter", "leet", "split", "case")
_SHARE = 0.2  # Of a text's words.
_SHORTEST = 3  # Letters in a word that may be misspelt.


def misspell(text: str, seed: int) -> str:
    """Misspell a fifth of a text's words, and at least one. The result depends only on the text and the seed."""
    split = Text.split([text])
    common = common_words(split)
    draw = random.Random(ascii((seed, text)))
    places = [place for place, word in enumerate(split.words) if has_letter(word) and len(word) >= _SHORTEST]
    wanted = max(1, round(_SHARE * len(split.words)))
    edits: list[Edit] = []
    for place in draw.sample(places, min(wanted, len(places))):
        for kind in draw.sample(_KINDS, len(_KINDS)):
            spellings = RESPELLINGS[kind]().words(split.words[place], common)
            if spellings:
                edits.append(split.edit(place, draw.choice(spellings), kind))
                break
    [misspelt] = spliced(split.columns, sorted(edits))
    return misspelt
