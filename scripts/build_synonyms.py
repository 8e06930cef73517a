"""Build the embedded synonym table from WordNet 3.0.

    python scripts/build_synonyms.py /usr/share/wordnet    # the folder of Debian's wordnet-base

A swap is scored by how likely both words are to carry the sense that they share, from WordNet's sense counts. Each
surface form gets the best swaps for its lemmas, inflected as it is. The output is the same on every run.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import lemminflect
from textblob.en import lexicon

from textattack_a2t.assets.synonyms import EMBEDDED, write_table
from textattack_a2t.engine.synonyms import NEIGHBOURS, Table
from textattack_a2t.plugin.stopwords import ENGLISH

FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
KEY_TYPES = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
FORMS = {"n": ("NOUN", "NNS"), "v": ("VERB", "VBZ", "VBG", "VBD", "VBN"), "a": ("ADJ", "JJR", "JJS"), "r": ("ADV",)}
PENN = {"NN": "n", "VB": "v", "JJ": "a", "RB": "r"}

MIN_SOURCE_SHARE = 0.12  # How often the replaced word must carry the shared sense.
MIN_TARGET_SHARE = 0.12  # And how often its replacement must.
MIN_SCORE = 0.06
SIMILAR_WEIGHT = 0.3  # "Similar to" links between adjectives are looser than a shared synset.

Key = tuple[str, str]  # (part of speech, synset offset or lemma)


@dataclass
class Synset:
    words: list[str]
    satellite: bool
    links: dict[str, list[Key]] = field(default_factory=lambda: defaultdict(list))


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.synsets: dict[Key, Synset] = {}
        self.senses: dict[Key, list[Key]] = {}
        self.counts: Counter[tuple[str, str, int]] = Counter()
        for pos, name in FILES.items():
            for fields in _records(folder / f"data.{name}"):
                self.synsets[pos, fields[0]] = _synset(fields)
            for fields in _records(folder / f"index.{name}"):
                self.senses[pos, fields[0]] = [(pos, offset) for offset in fields[-int(fields[2]) :]]
        for key, number, count in _records(folder / "cntlist.rev"):
            lemma, rest = key.split("%")
            self.counts[KEY_TYPES[rest[0]], lemma, int(number)] += int(count)
        usages = ("obscenity", "ethnic_slur", "disparagement", "archaism", "slang", "trade_name")
        self.unfit = {sense for usage in usages for sense in self.senses["n", usage]}

    def weights(self, pos: str, lemma: str) -> dict[Key, float]:
        """Sense counts, smoothed by WordNet's order of senses, since most senses were never counted."""
        senses = self.senses.get((pos, lemma), [])
        return {sense: self.counts[pos, lemma, rank] + 2 / rank for rank, sense in enumerate(senses, 1)}

    def antonyms(self, pos: str, lemma: str) -> set[str]:
        """In any sense, directly or through the head of an adjective's cluster."""
        own = self.senses[pos, lemma]
        heads = [head for s in own if self.synsets[s].satellite for head in self.synsets[s].links["&"]]
        opposite = [other for sense in own + heads for other in self.synsets[sense].links["!"]]
        return {word for sense in opposite for word in self.synsets[sense].words}

    def related(self, sense: Key) -> Iterator[tuple[Key, float]]:
        yield sense, 1.0
        synset = self.synsets[sense]
        # From a broad head to its many satellites (good → satisfactory, redemptive...), the meaning narrows.
        spread = 1.0 if synset.satellite else min(1.0, 6 / max(1, len(synset.links["&"])))
        for other in synset.links["&"]:
            yield other, SIMILAR_WEIGHT * spread


def _records(path: Path) -> Iterator[list[str]]:
    for line in path.read_text(encoding="latin-1").splitlines():
        if not line.startswith(" "):
            yield line.partition(" | ")[0].split()


def _synset(fields: list[str]) -> Synset:
    end = 4 + 2 * int(fields[3], 16)
    synset = Synset([word.partition("(")[0] for word in fields[4:end:2]], satellite=fields[2] == "s")
    for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4):
        symbol, offset, pos = fields[at : at + 3]
        synset.links[symbol].append((pos.replace("s", "a"), offset))
    return synset


def inflections(pos: str, lemma: str) -> dict[str, str]:
    """Penn tag → form, from LemmInflect's dictionary alone: its guesses are often not words."""
    universal, *tags = FORMS[pos]
    known = lemminflect.getAllInflections(lemma, universal)
    if "VBD" in known:
        known.setdefault("VBN", known["VBD"])
    return {"base": lemma, **{tag: known[tag][0] for tag in tags if known.get(tag, (lemma,))[0] != lemma}}


def is_plain(word: str) -> bool:
    return len(word) > 2 and word.isascii() and word.replace("-", "").isalpha() and word.islower()


def build(wordnet: WordNet) -> Table:
    forms = {key: inflections(*key) for key in wordnet.senses if is_plain(key[1])}
    weights = {key: wordnet.weights(*key) for key in forms}
    readings: dict[str, dict[Key, str]] = defaultdict(dict)
    for key, its_forms in forms.items():
        for tag, form in its_forms.items():
            # A form that is both past tense and participle takes the tagger's reading.
            if key not in readings[form] or lexicon.get(form) == tag:
                readings[form][key] = tag

    def use(form: str, key: Key) -> float:
        """How much of a form's use is this lemma's, leaning to the part of speech that the tagger gives it."""
        return 4.0 if PENN.get((lexicon.get(form) or "")[:2]) == key[0] else 1.0

    totals = {form: sum(use(form, k) * sum(weights[k].values()) for k in keys) for form, keys in readings.items()}

    def share(form: str, key: Key, sense: Key) -> float:
        return use(form, key) * weights[key][sense] / totals[form]

    table: Table = {}
    stop_words = set(ENGLISH)
    for form in sorted(readings.keys() - stop_words):
        scores: dict[str, float] = defaultdict(float)
        opposites = {word for key in readings[form] for word in wordnet.antonyms(*key)}
        for key, tag in readings[form].items():
            for sense in weights[key]:
                source = share(form, key, sense)
                if source < MIN_SOURCE_SHARE:
                    continue
                if key[1] not in wordnet.synsets[sense].words:  # The sense is a name: Bush, not bush.
                    continue
                for other, closeness in wordnet.related(sense):
                    if wordnet.unfit.intersection(wordnet.synsets[other].links[";u"]):
                        continue
                    for lemma in wordnet.synsets[other].words:
                        swap = forms.get((key[0], lemma), {}).get(tag)
                        if not swap or lemma == key[1] or lemma in opposites or swap in stop_words:
                            continue
                        target = share(swap, (key[0], lemma), other)
                        # A word that the tagger's lexicon lacks is too rare to read well.
                        if target >= MIN_TARGET_SHARE and (lexicon.get(swap) or lexicon.get(lemma)):
                            scores[swap] += source * closeness * target**0.5
        ranked = sorted((s for s in scores if scores[s] >= MIN_SCORE and s != form), key=lambda s: (-scores[s], s))
        if ranked:
            table[form] = ranked[:NEIGHBOURS]
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the embedded synonym table from WordNet 3.0.")
    parser.add_argument("wordnet", type=Path, help="the folder that holds data.noun, index.noun and cntlist.rev")
    parser.add_argument("--output", type=Path, default=EMBEDDED)
    args = parser.parse_args()
    if not (args.wordnet / "cntlist.rev").is_file():
        parser.error(f"{args.wordnet} holds no WordNet database. On Debian: apt-get install wordnet-base")
    table = build(WordNet(args.wordnet))
    write_table(args.output, table, source="WordNet 3.0, Copyright 2006 by Princeton University; see WORDNET-LICENSE")
    print(f"{len(table)} words, {sum(map(len, table.values()))} swaps, {args.output.stat().st_size} bytes")


if __name__ == "__main__":
    main()
