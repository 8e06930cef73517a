"""The normaliser that a hardened tokenizer gets."""

import unicodedata

import pytest
import regex
import tokenizers
import transformers

from tests import tiny
from textattack_a2t import load_dataset
from textattack_a2t.engine.edits.common_words import common_words
from textattack_a2t.engine.edits.invisible import Invisible
from textattack_a2t.engine.edits.look_alikes import LookAlikes
from textattack_a2t.engine.text import Text
from textattack_a2t.hardening.folding import folded
from textattack_a2t.hardening.tokenizer import fold
from textattack_a2t.shield.folding import rules

ORDINARY = [
    "Ура! Я купил iPhone с Android, а сор убрал.",
    "МОСКВА",
    "ура! new iPhone is here",
    "Windows XP - хор",
    "they sang ура to us all",
    "TNFα binds NF-κB",
    "cafe\u0301 Vie\u0323\u0302t",
    "Це ясно, і все.",
    "Η ταινία ήταν καλή, ο ήρωας όχι.",
    "「ＮＨＫ」のニュースと ＴＶ を見た。",
    "می\u200cخواهم",
    "क्\u200dष และ\u200bไทย",
    "I ❤\ufe0f it 👨\u200d👩\u200d👧 1\ufe0f\u20e3 ℹ\ufe0f",
    "kırmızı ışık, 1º lugar, café, naïve",
    "if 𝑥 is in ℝ, take 5 μm",
    "",
]


@pytest.fixture(scope="module", params=[tiny.wordpiece, tiny.byte_level, tiny.sentencepiece])
def pair(request, tmp_path_factory):
    """A tokenizer, and its folding copy as plain transformers loads it."""
    original, folder = request.param(), tmp_path_factory.mktemp("folded")
    folded(original).save_pretrained(folder)
    return original, transformers.AutoTokenizer.from_pretrained(folder, use_fast=False)


def test_ordinary_text_keeps_its_tokens(pair):
    original, hardened = pair
    for text in ORDINARY:
        assert hardened(text, "the [MASK] <mask>", truncation=True) == original(
            text, "the [MASK] <mask>", truncation=True
        )
    assert hardened.model_max_length == original.model_max_length


def test_disguises_are_undone(pair):
    english = common_words(Text.split(["the film"]))
    for word in ("good", "Story", "AWFUL", "cope", "access"):
        disguises = [new for kind in (LookAlikes(), Invisible()) for new in kind.words(word, english)]
        unaccented = [
            new for new in disguises if not any("\xc0" <= one <= "\u024f" or "\u1e00" <= one <= "\u1eff" for one in new)
        ]
        assert len(unaccented) > 15
        for new in unaccented:
            plain = word.lower() if "SMALL CAPITAL" in unicodedata.name(new[0]) else word
            assert pair[1](f"it was a {new} film") == pair[0](f"it was a {plain} film"), ascii(new)


@pytest.mark.parametrize(
    ("disguised", "plain"),
    [
        ("a ɢᴏᴏᴅ film", "a good film"),
        ("a go\u0310od fi\u064blm", "a good film"),
        ("этo xopoший фильм", "это хороший фильм"),
    ],
)
def test_the_tokenizer_and_the_shield_fold_alike(pair, disguised, plain):
    text = disguised
    for rule in rules():
        text = regex.sub(rule.pattern, rule.replacement, text)
    assert text == plain
    assert pair[1](disguised) == pair[0](plain)


def test_the_file_alone_is_enough_and_folding_twice_adds_nothing(tmp_path):
    once = folded(tiny.wordpiece())
    assert folded(once).backend_tokenizer.to_str() == once.backend_tokenizer.to_str()
    once.save_pretrained(tmp_path)
    encoded = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json")).encode("a ｇｏｏｄ f\u0456lm")
    assert (encoded.tokens[1:-1], encoded.offsets[1:-1]) == (["a", "good", "film"], [(0, 1), (2, 6), (7, 11)])


def test_a_character_whose_folding_costs_a_right_answer_is_spared(wrapper, tmp_path, log):
    disguised = {0: "the film was b\u0430d .", 1: "the film was g\u043e\u043ed ."}
    answer = wrapper([disguised[0]]).argmax().item()  # Both words are unknown, so the model cannot tell them apart.
    rows = [{"text": text, "label": answer} for text in disguised.values()]
    fold(wrapper, load_dataset(tiny.write_jsonl(tmp_path / "rows.jsonl", rows), wrapper))
    assert ["[UNK]" in wrapper.tokenizer.tokenize(disguised[label]) for label in (answer, 1 - answer)] == [False, True]
    assert ("U+043E", "U+0430")[answer] in log.text and "0 of those lose" in log.text
