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
MIN_COSINE = 0.18  # For a score of 1.
COSINE_PER_DECADE = 0.12  # So much more for each tenfold fall in the score.
# Links that are looser than a shared synset: similar to, see also, verb group, hypernym.
CLOSENESS = {"&": 0.4, "^": 0.2, "$": 0.4, "@": 0.1}
SIBLING = 0.1  # Two adjectives that are similar to the same head.
UNCOMMON = 0.15  # A replacement that has a hyphen, or that the tagger's lexicon lacks.

Key = tuple[str, str]  # (part of speech, synset offset or lemma)


@dataclass
class Synset:
    """One sense: the words that have it, and its links to other senses by WordNet's pointer symbols."""

    words: list[str]
    satellite: bool  # Whether it is an adjective that hangs from the head of a cluster.
    links: dict[str, list[Key]] = field(default_factory=lambda: defaultdict(list))


class WordNet:
    """WordNet's senses, each lemma's senses in order, and how often each was counted."""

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
            if sense[0] == "r":
                for adjective in dict.fromkeys(synset.links["\\"]):
                    self.adverbs[adjective].append(sense)
        usages = ("obscenity", "ethnic_slur", "disparagement", "archaism", "slang", "trade_name")
        self.unfit = {sense for usage in usages for sense in self.senses["n", usage]}

    def weights(self, pos: str, lemma: str) -> dict[Key, float]:
        """Return the counts of a lemma's senses, smoothed by their order, since most senses were never counted."""
        senses = self.senses.get((pos, lemma), [])
        return {sense: self.counts[pos, lemma, rank] + 2 / rank for rank, sense in enumerate(senses, 1)}

    def antonyms(self, pos: str, lemma: str) -> set[str]:
        """Return a lemma's opposites in any sense, directly or through the head of an adjective's cluster."""
        own = self.senses[pos, lemma]
        heads = [head for s in own if self.synsets[s].satellite for head in self.synsets[s].links["&"]]
        opposite = [other for sense in own + heads for other in self.synsets[sense].links["!"]]
        opposite += [other for sense in opposite for other in self.synsets[sense].links["&"]]
        return {word for sense in opposite for word in self.synsets[sense].words}

    def cluster(self, head: str) -> set[str]:
        """Return the adjectives that are similar to one. Numbers are all "similar to" each other."""
        similar = (other for sense in self.senses["a", head] for other in self.synsets[sense].links["&"])
        return {word for sense in similar for word in self.synsets[sense].words}

    def related(self, sense: Key) -> Iterator[tuple[Key, float]]:
        """Yield a sense and those that are near it, each with its closeness, the closest kinds first."""
        yield sense, 1.0
        synset = self.synsets[sense]
        pos = sense[0]
        for symbol, closeness in CLOSENESS.items():
            if symbol != "@" or pos == "v":  # A noun's hypernym says less than the noun.
                yield from ((other, closeness) for other in synset.links[symbol] if other[0] == pos)
        if synset.satellite:
            for head in synset.links["&"]:
                yield from ((other, SIBLING) for other in self.synsets[head].links["&"] if other != sense)
        if pos == "r":  # Adverbs have no links of their own kind, so they follow their adjectives.
            for adjective in synset.links["\\"]:
                for other, closeness in self.related(adjective):
                    yield from ((adverb, 0.5 * closeness) for adverb in self.adverbs[other] if adverb != sense)


def _records(path: Path) -> Iterator[list[str]]:
    """Yield the fields of each line of a WordNet file, without its licence and its glosses."""
    for line in path.read_text(encoding="latin-1").splitlines():
        if not line.startswith(" "):
            yield line.partition(" | ")[0].split()


def _synset(fields: list[str]) -> Synset:
    """Parse a line of a data file: a count of words, the words, a count of pointers, and four fields for each."""
    end = 4 + 2 * int(fields[3], 16)
    synset = Synset([word.partition("(")[0] for word in fields[4:end:2]], satellite=fields[2] == "s")
    for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4):
        symbol, offset, pos = fields[at : at + 3]
        synset.links[symbol].append((pos.replace("s", "a"), offset))
    return synset


def inflections(pos: str, lemma: str) -> dict[str, str]:
    """Return a lemma's forms by Penn tag, from LemmInflect's dictionary alone: its guesses are often not words."""
    universal, *tags = FORMS[pos]
    known = lemminflect.getAllInflections(lemma, universal)
    if "VBD" in known:
        known.setdefault("VBN", known["VBD"])
    return {"base": lemma, **{tag: known[tag][0] for tag in tags if known.get(tag, (lemma,))[0] != lemma}}


def is_plain(word: str) -> bool:
    """Return whether a word is three or more lower-case letters, with nothing else but hyphens."""
    return len(word) > 2 and word.isascii() and word.replace("-", "").isalpha() and word.islower()


def is_known(pos: str, lemma: str) -> bool:
    """Return whether a lemma is plain and no technical term, as a noun that the tagger's lexicon lacks is."""
    return is_plain(lemma) and (pos != "n" or bool(lexicon.get(lemma)))


class Builder:
    """Makes the table from WordNet and each lemma's vector. A form's readings are the lemmas that it may belong to."""

    def __init__(self, wordnet: WordNet, vectors: Mapping[str, np.ndarray]) -> None:
        self.wordnet = wordnet
        self.vectors = vectors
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
        """Return every word form that has any swaps, with those."""
        entries = ((form, self.swaps(form)) for form in sorted(self.readings.keys() - self.left_alone))
        return {form: swaps for form, swaps in entries if swaps}

    def swaps(self, form: str) -> list[str]:
        """Return a word form's best swaps, by how far each one's cosine clears the bar for its link."""
        opposites = {word for key in self.readings[form] for word in self.wordnet.antonyms(*key)}
        margins: dict[str, float] = {}
        for key, tags in self.readings[form].items():
            _, own_lemma = key
            for (lemma, swap), score in self._scores(form, key, tags).items():
                if swap == form or not is_plain(swap) or swap in self.left_alone or _degree(swap) != _degree(form):
                    continue
                if score < MIN_SCORE or lemma in opposites or _jars(own_lemma, lemma):
                    continue
                cosine = float(self.vectors[own_lemma] @ self.vectors[lemma])
                margin = round(cosine - MIN_COSINE + COSINE_PER_DECADE * math.log10(score), 4)
                margins[swap] = max(margin, margins.get(swap, margin))
        passed = [swap for swap, margin in margins.items() if margin >= 0]
        return sorted(passed, key=lambda swap: (-margins[swap], swap))[:NEIGHBOURS]

    def _scores(self, form: str, key: Key, tags: list[str]) -> dict[tuple[str, str], float]:
        """Score each (lemma, inflected swap) for one reading of a form, summed over the senses that link them."""
        pos, own_lemma = key
        synsets = self.wordnet.synsets
        scores: dict[tuple[str, str], float] = defaultdict(float)
        for sense in self.weights[key]:
            source = self.share(form, key, sense)
            if source < MIN_SHARE or own_lemma not in synsets[sense].words:  # Else it is a name: Bush, not bush.
                continue
            first_links = dict(reversed(list(self.wordnet.related(sense))))
            for other, closeness in first_links.items():
                if self.wordnet.unfit.intersection(synsets[other].links[";u"]):
                    continue
                for lemma in synsets[other].words:
                    swap = self.inflected((pos, lemma), tags)
                    if swap is None or lemma == own_lemma:
                        continue
                    target = self.share(swap, (pos, lemma), other)
                    if target >= MIN_SHARE:
                        is_common = "-" not in lemma and lexicon.get(lemma)
                        scores[lemma, swap] += source * closeness * target**0.5 * (1 if is_common else UNCOMMON)
        return scores

    def inflected(self, key: Key, tags: list[str]) -> str | None:
        """Return the one form of a lemma that has all these tags, or None.

        "Arrived" is a past tense and a participle, and "came" can stand in for only one of them.
        """
        forms = {self.forms.get(key, {}).get(tag) for tag in tags}
        return forms.pop() if len(forms) == 1 else None

    def share(self, form: str, key: Key, sense: Key) -> float:
        """Return the share of a word form's uses in which it is this lemma, in this sense."""
        return _use(form, key) * self.weights[key][sense] / self.totals[form]


def _jars(old: str, new: str) -> bool:
    """Return whether a swap is coarse or turns the polarity, as WordNet's link from "bad" to "pretty" would."""
    polarities = [sentiment.get(word, {}).get(None, [0.0])[0] for word in (old, new)]
    return polarities[0] * polarities[1] < -0.02 or bool(COARSE.search(new))


def _degree(form: str) -> str:
    """Return R for a comparative, S for a superlative, and "" otherwise. WordNet lists "worse" as a lemma."""
    tag = lexicon.get(form) or ""
    return tag[2:] if tag[:2] in ("JJ", "RB") else ""


def _use(form: str, key: Key) -> float:
    """Return a lemma's weight among a form's readings, which is higher if the tagger gives it that part of speech."""
    return 4.0 if PENN.get((lexicon.get(form) or "")[:2]) == key[0] else 1.0


def main() -> None:
    """Build the table and write it."""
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
