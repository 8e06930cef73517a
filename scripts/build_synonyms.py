"""Build the embedded synonym table from WordNet 3.0.

    python scripts/build_synonyms.py /usr/share/wordnet    # the folder of Debian's wordnet-base

WordNet proposes each swap, scored by how likely both words are to carry the sense that links them. Its sense counts
are sparse, so a sentence encoder gives a second opinion: the weaker the link, the closer it must find the two lemmas.
Each surface form gets the best swaps for its lemmas, inflected as it is.
"""

import argparse
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import lemminflect
import numpy as np
from sentence_transformers import SentenceTransformer
from textblob.en import lexicon, sentiment

from textattack_a2t.assets.synonyms import EMBEDDED, write_table
from textattack_a2t.engine.edits.synonyms import NEIGHBOURS, Table
from textattack_a2t.plugin.stopwords import ENGLISH

FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
KEY_TYPES = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
FORMS = {"n": ("NOUN", "NNS"), "v": ("VERB", "VBZ", "VBG", "VBD", "VBN"), "a": ("ADJ", "JJR", "JJS"), "r": ("ADV",)}
PENN = {"NN": "n", "VB": "v", "JJ": "a", "RB": "r"}

MODALS = {"could", "would", "might", "must", "may", "shall", "ought", "never"}
COARSE = re.compile(r"shit|fuck|^crap|^piss|^nigg|^fag|retard(ed)?$|^whor(e|ish)|^slut|^bitch")  # Unmarked in WordNet.

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MIN_SHARE = 0.04  # How often each word must carry the sense that links them.
MIN_SCORE = 0.005
MIN_COSINE, COSINE_PER_DECADE = 0.18, 0.12  # For a score of 1, and more for each tenfold fall.
# Links that are looser than a shared synset: similar to, see also, verb group, hypernym.
CLOSENESS = {"&": 0.4, "^": 0.2, "$": 0.4, "@": 0.1}
SIBLING = 0.1  # Two adjectives that are similar to the same head.
UNCOMMON = 0.15  # A replacement that has a hyphen, or that the tagger's lexicon lacks.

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
        self.adverbs: dict[Key, list[Key]] = defaultdict(list)
        for sense, synset in self.synsets.items():
            for adjective in dict.fromkeys(synset.links["\\"]) if sense[0] == "r" else ():
                self.adverbs[adjective].append(sense)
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
        opposite += [other for sense in opposite for other in self.synsets[sense].links["&"]]
        return {word for sense in opposite for word in self.synsets[sense].words}

    def cluster(self, head: str) -> set[str]:
        """The adjectives that are similar to one. Numbers are all "similar to" each other."""
        similar = (other for sense in self.senses["a", head] for other in self.synsets[sense].links["&"])
        return {word for sense in similar for word in self.synsets[sense].words}

    def related(self, sense: Key) -> Iterator[tuple[Key, float]]:
        yield sense, 1.0
        synset = self.synsets[sense]
        for symbol, closeness in CLOSENESS.items():
            if symbol != "@" or sense[0] == "v":  # A noun's hypernym says less than the noun.
                yield from ((other, closeness) for other in synset.links[symbol] if other[0] == sense[0])
        for head in synset.links["&"] if synset.satellite else ():
            yield from ((other, SIBLING) for other in self.synsets[head].links["&"] if other != sense)
        # Adverbs have no links of their own kind, so they follow their adjectives.
        for adjective in synset.links["\\"] if sense[0] == "r" else ():
            for other, closeness in self.related(adjective):
                yield from ((adverb, 0.5 * closeness) for adverb in self.adverbs[other] if adverb != sense)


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


def is_known(pos: str, lemma: str) -> bool:
    """A noun that the tagger's lexicon lacks is a technical term."""
    return is_plain(lemma) and (pos != "n" or bool(lexicon.get(lemma)))


class Builder:
    def __init__(self, wordnet: WordNet, vectors: Mapping[str, np.ndarray]) -> None:
        self.wordnet, self.vectors = wordnet, vectors
        self.forms = {key: inflections(*key) for key in wordnet.senses if is_known(*key)}
        self.weights = {key: wordnet.weights(*key) for key in self.forms}
        self.readings: dict[str, dict[Key, list[str]]] = defaultdict(lambda: defaultdict(list))
        for key, forms in self.forms.items():
            for tag, form in forms.items():
                self.readings[form][key].append(tag)
        self.totals = {
            form: sum(_use(form, key) * sum(self.weights[key].values()) for key in keys)
            for form, keys in self.readings.items()
        }
        self.left_alone = {*ENGLISH, *MODALS, *wordnet.cluster("cardinal"), *wordnet.cluster("ordinal")}

    def table(self) -> Table:
        entries = ((form, self.swaps(form)) for form in sorted(self.readings.keys() - self.left_alone))
        return {form: swaps for form, swaps in entries if swaps}

    def swaps(self, form: str) -> list[str]:
        opposites = {word for key in self.readings[form] for word in self.wordnet.antonyms(*key)}
        margins: dict[str, float] = {}
        for key, tags in self.readings[form].items():
            for (lemma, swap), score in self._scores(form, key, tags).items():
                fits = is_plain(swap) and swap not in self.left_alone and _degree(swap) == _degree(form)
                if fits and swap != form and score >= MIN_SCORE and lemma not in opposites and not _jars(key[1], lemma):
                    cosine = float(self.vectors[key[1]] @ self.vectors[lemma])
                    margin = round(cosine - MIN_COSINE + COSINE_PER_DECADE * math.log10(score), 4)
                    margins[swap] = max(margin, margins.get(swap, margin))
        return sorted((swap for swap in margins if margins[swap] >= 0), key=lambda s: (-margins[s], s))[:NEIGHBOURS]

    def _scores(self, form: str, key: Key, tags: list[str]) -> dict[tuple[str, str], float]:
        pos, synsets = key[0], self.wordnet.synsets
        scores: dict[tuple[str, str], float] = defaultdict(float)
        for sense in self.weights[key]:
            source = self.share(form, key, sense)
            if source < MIN_SHARE or key[1] not in synsets[sense].words:  # Else it is a name: Bush, not bush.
                continue
            for other, closeness in dict(reversed(list(self.wordnet.related(sense)))).items():
                for lemma in (
                    () if self.wordnet.unfit.intersection(synsets[other].links[";u"]) else synsets[other].words
                ):
                    # "Arrived" is a past tense and a participle, and "came" can stand in for only one of them.
                    swap, *rivals = {self.forms.get((pos, lemma), {}).get(tag) for tag in tags}
                    if swap and not rivals and lemma != key[1]:
                        target = self.share(swap, (pos, lemma), other)
                        if target >= MIN_SHARE:
                            common = "-" not in lemma and lexicon.get(lemma)
                            scores[lemma, swap] += source * closeness * target**0.5 * (1 if common else UNCOMMON)
        return scores

    def share(self, form: str, key: Key, sense: Key) -> float:
        return _use(form, key) * self.weights[key][sense] / self.totals[form]


def _jars(old: str, new: str) -> bool:
    """WordNet links "bad" to the "pretty" of "a pretty mess". TextBlob's polarities tell such pairs."""
    polarities = [sentiment.get(word, {}).get(None, [0.0])[0] for word in (old, new)]
    return polarities[0] * polarities[1] < -0.02 or bool(COARSE.search(new))


def _degree(form: str) -> str:
    """WordNet lists "worse" and "best" as lemmas beside "bad" and "good"."""
    tag = lexicon.get(form) or ""
    return tag[2:] if tag[:2] in ("JJ", "RB") else ""


def _use(form: str, key: Key) -> float:
    """How much of a form's use is this lemma's, leaning to the part of speech that the tagger gives it."""
    return 4.0 if PENN.get((lexicon.get(form) or "")[:2]) == key[0] else 1.0


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the embedded synonym table from WordNet 3.0.")
    parser.add_argument("wordnet", type=Path, help="the folder that holds data.noun, index.noun and cntlist.rev")
    parser.add_argument("--output", type=Path, default=EMBEDDED)
    args = parser.parse_args()
    if not (args.wordnet / "cntlist.rev").is_file():
        parser.error(f"{args.wordnet} holds no WordNet database. On Debian: apt-get install wordnet-base")
    wordnet = WordNet(args.wordnet)
    lemmas = sorted({lemma for pos, lemma in wordnet.senses if is_known(pos, lemma)})
    vectors = SentenceTransformer(ENCODER).encode(lemmas, batch_size=256, normalize_embeddings=True)
    table = Builder(wordnet, dict(zip(lemmas, vectors, strict=True))).table()
    write_table(args.output, table, source="WordNet 3.0, Copyright 2006 by Princeton University; see WORDNET-LICENSE")
    print(f"{len(table)} words, {sum(map(len, table.values()))} swaps, {args.output.stat().st_size} bytes")


if __name__ == "__main__":
    main()
