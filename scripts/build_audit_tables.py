"""Build the embedded tables of WordNet's antonyms and plain synonyms.

    python -m scripts.build_audit_tables /usr/share/wordnet

The attack's own table has been filtered by a sentence encoder, which an audit of that encoder must not be.
"""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

from scripts.build_synonyms import COARSE, MIN_SHARE, Builder, Key, WordNet, is_plain
from textattack_a2t.assets.synonyms import ANTONYMS, SYNSETS, write_table
from textattack_a2t.engine.edits.synonyms import Table


def opposites(wordnet: WordNet, sense: Key) -> list[Key]:
    """Return a sense's opposites, directly or through the head of an adjective's cluster."""
    synset = wordnet.synsets[sense]
    heads = synset.links["&"] if synset.satellite else []
    return [other for one in (sense, *heads) for other in wordnet.synsets[one].links["!"]]


def linked(builder: Builder, link: Callable[[Key], Iterable[Key]]) -> Table:
    """Return for each word form the words of the linked senses, inflected alike. Rare senses are left out."""
    table: Table = {}
    for form in sorted(builder.readings.keys() - builder.left_alone):
        found = set()
        for (pos, lemma), tags in builder.readings[form].items():
            senses = [s for s in builder.weights[pos, lemma] if builder.share(form, (pos, lemma), s) >= MIN_SHARE]
            for other in (other for sense in senses for other in link(sense)):
                for word in set(builder.wordnet.synsets[other].words) - {lemma}:
                    swap = builder.inflected((pos, word), tags)
                    if swap and builder.share(swap, (pos, word), other) >= MIN_SHARE:
                        found.add(swap)
        kept = sorted(word for word in found - {form} if is_plain(word) and not COARSE.search(word))
        if kept:
            table[form] = kept
    return table


def main() -> None:
    """Build both tables and write them."""
    parser = argparse.ArgumentParser(description="Build the embedded antonym and plain synonym tables.")
    parser.add_argument("wordnet", type=Path, help="the folder of Debian's wordnet-base")
    wordnet = WordNet(parser.parse_args().wordnet)
    builder = Builder(wordnet, {})
    tables = {
        ANTONYMS: linked(builder, lambda sense: [s for s in opposites(wordnet, sense) if s[0] == sense[0]]),
        SYNSETS: linked(builder, lambda sense: [sense]),
    }
    for path, table in tables.items():
        write_table(path, table, source="WordNet 3.0, Copyright 2006 by Princeton University; see WORDNET-LICENSE")
        print(f"{path.name}: {len(table)} words, {path.stat().st_size} bytes")


if __name__ == "__main__":
    main()
