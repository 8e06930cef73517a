import pytest

from textattack_a2t.assets.synonyms import ANTONYMS, SYNSETS, load_table
from textattack_a2t.audit import calibration
from textattack_a2t.audit.sets import adversarial_set
from textattack_a2t.engine.text import Text

TEXTS = ["A young boy is happy in the big, quiet house by the river.", "The film was boring.", "Zxqv."]


@pytest.mark.slow
def test_the_adversarial_set_has_ten_variants_a_text_with_matched_edits():
    made = adversarial_set("texts", TEXTS, [0, 1, 2], seed=0)
    assert (made.rows.tolist(), made.same.tolist()) == ([0] * 10 + [1] * 10, [True, False] * 10)
    counts = []
    for (before, after), same in zip(made.pairs, made.same, strict=True):
        words = zip(*(Text.split([text]).words for text in (before, after)), strict=True)
        swaps, table = [(old, new) for old, new in words if old != new], load_table(SYNSETS if same else ANTONYMS)
        assert all(new in table[old] for old, new in swaps)
        counts.append(len(swaps))
    assert counts[::2] == counts[1::2]
    assert counts[:6:2] == [1, 3, 4]
    assert (made.about["texts_used"], made.about["words_replaced"]["10%"]) == (2, 2 / 17)
    assert calibration.auc(made.closeness(), made)["auc"] == pytest.approx(0.5)
