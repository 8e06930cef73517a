"""SSMBA and back-translation."""

from types import SimpleNamespace

import pandas as pd
import pytest
import torch
import transformers
from textattack.datasets import Dataset

from tests import tiny
from textattack_a2t import A2TError, augment
from textattack_a2t.engine.edits.masked_lm import MaskedLM
from textattack_a2t.training import rewriting


@pytest.fixture(scope="module")
def translator(tmp_path_factory):
    folder, tokenizer = tmp_path_factory.mktemp("t5"), tiny.sentencepiece()
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "vocab_size": len(tokenizer)}
    torch.manual_seed(0)
    config = transformers.T5Config(**sizes, pad_token_id=1, eos_token_id=2, decoder_start_token_id=3)
    for part in (transformers.T5ForConditionalGeneration(config), tokenizer):
        part.save_pretrained(folder)
    return folder


def rows(dataset):
    return [(*dataset[index][0].values(), dataset[index][1]) for index in range(len(dataset))]


@pytest.mark.parametrize("method", ["ssmba", "back-translation"])
def test_copies_are_added_seeded_and_cached(files, translator, monkeypatch, tmp_path, method):
    data = Dataset([((f"premise {n}", text), label) for n, (text, label) in enumerate(tiny.reviews(20))], ("a", "b"))
    options = {"gamma": 0.5, "masked_lm": files.masked_lm, "translation_models": [translator] * 2}
    monkeypatch.setenv("TA_CACHE_DIR", str(tmp_path / "first"))
    state = torch.get_rng_state()
    found = rows(augment(data, method, **options))
    assert torch.equal(state, torch.get_rng_state())
    assert found[:20] == rows(data) and len(found) == 30
    for premise, text, label in found[20:]:
        _, original, its_label = found[int(premise.split()[1])]
        assert text != original and label == its_label
    assert rows(augment(data, method, random_seed=1, **options)) != found
    monkeypatch.setenv("TA_CACHE_DIR", str(tmp_path / "second"))
    assert rows(augment(data, method, **options)) == found
    for cls in (rewriting.Ssmba, rewriting.BackTranslation):
        monkeypatch.delattr(cls, "rewrite")
    assert rows(augment(data, method, **options)) == found


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_ssmba_samples_its_share_all_along_a_text_and_keeps_the_rest(family):
    model, tokenizer = tiny.untrained(family, transformers.AutoModelForMaskedLM)
    model.get_output_embeddings().bias.data[tokenizer(" odd", add_special_tokens=False)["input_ids"][0]] = 99
    text = " ".join(["good film"] * 1000)
    new, empty = rewriting.Ssmba(MaskedLM(model, tokenizer)).rewrite([text, ""], 0)
    changed = [place for place, word in enumerate(new.split(" ")) if word != ("good", "film")[place % 2]]
    assert {new.split(" ")[place] for place in changed} == {"odd"} and empty == ""
    assert len(changed) / 2000 == pytest.approx(0.15 * 0.9, abs=0.015) and changed[-1] > 1900


def test_back_translation_goes_there_and_back_by_sentence():
    def translator(change):
        return SimpleNamespace(model=None, tokenizer=tiny.wordpiece(), translate=lambda texts: list(map(change, texts)))

    there, back = translator(str.upper), translator(lambda text: "" if text == "LOST." else f"({text})")
    long = "good " * 200 + "film."
    found = rewriting.BackTranslation(there, back).rewrite([f"One.  Two!<br /><br />Lost. {long} 10/10", ""], 0)
    assert found == [f"(ONE.)  (TWO!)<br /><br />Lost. {long} 10/10", ""]
    spaced = ["good , but ( very ) long . . . a .5 star ? !", "lost ."]
    found = rewriting.BackTranslation(there, back).rewrite(spaced, 0)
    assert found == ["(GOOD, BUT (VERY) LONG.) . . (A .5 STAR?) !", "lost ."]


def test_the_command(cli, files, log):
    common = ["train", "--model", files.base, "--dataset-from-file", files.data, "--epochs", 1, "--output-dir", "out"]
    for wrong, message in (
        (["--augmentation", "ssmba", "--attack", "a2t"], "Leave out one"),
        (["--translation-models", "a", "b"], "is for --augmentation back-translation"),
        (["--augmentation", "back-translation"], "translation model 'facebook/wmt19-en-de'"),
    ):
        with pytest.raises(SystemExit, match=message):
            cli(*common, *wrong)
    cli(*common, "--augmentation", "ssmba", "--masked-lm", files.masked_lm, "--gamma", 0.5)
    with open("out/best_model/README.md") as card:
        assert "- training rows: 60\n- augmentation: ssmba" in card.read()
    assert "no effect" not in log.text
    with pytest.raises(A2TError, match="no augmentation 'eda'"):
        augment(Dataset(tiny.reviews(2)), "eda")


def test_a_data_frame_is_augmented_as_its_data_set_is(files):
    frame = pd.DataFrame(tiny.reviews(20), columns=["text", "label"])
    from_frame = augment(frame, "ssmba", masked_lm=files.masked_lm)
    assert len(from_frame) == 24
    assert rows(from_frame) == rows(augment(Dataset(tiny.reviews(20)), "ssmba", masked_lm=files.masked_lm))
