"""One identity covers a model's weights, config and tokenizer."""

import hashlib
import json
import shutil

import pytest
import torch
from textattack.models.wrappers import HuggingFaceModelWrapper

from tests.models.spam import each
from textattack_a2t.models.identity import files_hash, weights_hash
from textattack_a2t.models.loading import load_model


def test_it_is_the_same_wherever_the_model_is_and_however_it_was_used(files, wrapper, tmp_path):
    expected = load_model(files.victim).identity
    wrapper(["The stock wrapper leaves its padding in the tokenizer."])
    assert expected.lasting
    assert load_model(shutil.copytree(files.victim, tmp_path / "copy")).identity == expected
    assert load_model(wrapper).identity == expected


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("config.json", lambda config: config.update(hidden_act="relu")),
        ("config.json", lambda config: config.update(id2label={"0": "POSITIVE", "1": "NEGATIVE"})),
        ("tokenizer_config.json", lambda config: config.update(model_max_length=8)),
        ("tokenizer_config.json", lambda config: config.update(do_lower_case=False)),
        ("tokenizer_config.json", lambda config: config.update(truncation_side="left")),
    ],
)
def test_the_config_and_the_tokenizer_count(files, tmp_path, file, change):
    folder = shutil.copytree(files.victim, tmp_path / "copy")
    settings = json.loads((folder / file).read_text())
    change(settings)
    (folder / file).write_text(json.dumps(settings))
    before = load_model(files.victim).identity
    after = load_model(folder).identity
    assert after.digest != before.digest and after.weights == before.weights


def test_the_weights_count(files):
    assert load_model(files.victim).identity.digest != load_model(files.hardened).identity.digest


def test_a_bare_encoders_random_head_does_not_count(files):
    sources = (files.base, files.base, files.masked_lm, files.masked_lm)
    digests = [load_model(source, untrained_head=True).identity.digest for source in sources]
    assert digests[0] == digests[1] != digests[2] == digests[3]


def test_code_cannot_be_seen_so_its_identity_does_not_last(wrapper):
    class Own(HuggingFaceModelWrapper):
        def __call__(self, texts):
            return super().__call__(texts)

    assert not load_model(Own(wrapper.model, wrapper.tokenizer)).identity.lasting
    one, again, other = (load_model(each(entry)).identity for entry in (float, float, lambda p: p / 2))
    assert not one.lasting and one == again != other


def test_the_weights_hash_is_the_one_in_stored_files():
    layer = torch.nn.Linear(1, 1, bias=False)
    layer.weight.data.fill_(1.0)
    assert weights_hash(layer) == hashlib.sha256(b"weight\x00\x00\x80\x3f").hexdigest()
    assert weights_hash(len) is None


def test_a_folders_notes_are_no_part_of_its_hash(tmp_path):
    (tmp_path / "weights").write_text("1")
    before = files_hash(tmp_path)
    (tmp_path / "README.md").write_text("Notes")
    assert files_hash(tmp_path) == before
    (tmp_path / "weights").write_text("2")
    assert files_hash(tmp_path) != before
