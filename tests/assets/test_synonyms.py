import pickle

import numpy as np

from textattack_a2t.assets import synonyms
from textattack_a2t.engine.text import is_word


def test_textattacks_cached_vectors_are_used(server, cache):
    folder = cache / "word_embeddings" / "paragramcf"
    folder.mkdir(parents=True)
    np.save(folder / "paragram.npy", np.array([[0, 1.0], [1, 0], [1, 0.1]]))
    (folder / "wordlist.pickle").write_bytes(pickle.dumps({"big": 2, "small": 0, "large": 1}))
    assert (synonyms.load_table("counter-fitted"), server.downloads) == ({"big": ["large"], "large": ["big"]}, 0)


def test_the_embedded_table():
    table = synonyms.load_table("wordnet")
    assert synonyms.EMBEDDED.stat().st_size < 2e6
    assert all(0 < len(swaps) <= 20 and word not in swaps and all(map(is_word, swaps)) for word, swaps in table.items())
    assert [table[word][0] for word in ("film", "films", "stories")] == ["movie", "movies", "tales"]
    assert all(swap.endswith("ing") for swap in table["beginning"] if swap.startswith("commenc"))
    for word, opposite in [
        ("good", "bad"),
        ("best", "worst"),
        ("love", "hate"),
        ("worst", "prettiest"),
        ("one", "two"),
    ]:
        assert opposite not in table.get(word, ())
        assert word not in table.get(opposite, ())
