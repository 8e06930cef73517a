"""A saved model reads as the original did, and its card is fit to publish."""

import json
from pathlib import Path

import pytest
import transformers
import yaml
from textattack.datasets import Dataset

from tests import tiny
from textattack_a2t import Trainer, TrainingArgs
from textattack_a2t.training.card import public_name


@pytest.fixture
def train(cli, files):
    def run(model, *flags):
        cli("train", "--model", model, "--dataset-from-file", files.data, "--epochs", 1, "--output-dir", "out", *flags)
        return Path("out/best_model")

    return run


def settings_of(folder):
    stored = json.loads(Path(folder, "tokenizer.json").read_text())
    return stored["truncation"], stored["padding"]


@pytest.mark.parametrize(("mode", "has_settings"), [("paper", False), ("broad", True)])
def test_the_tokenizer_keeps_its_truncation_and_padding(train, wrapper, files, mode, has_settings):
    if has_settings:
        wrapper.tokenizer.backend_tokenizer.enable_truncation(40)
        wrapper.tokenizer.backend_tokenizer.enable_padding(length=40)
    wrapper.model.save_pretrained("model")
    wrapper.tokenizer.save_pretrained("model")
    if not has_settings:  # The tiny victim's own training has left some.
        tiny.wordpiece().save_pretrained("model")
    assert all(bool(setting) == has_settings for setting in settings_of("model"))
    flags = ("--attack", "a2t", "--adversarial-mode", mode, "--num-clean-epochs", 0, *files.flags[:6])
    assert settings_of(train("model", *flags)) == settings_of("model")


@pytest.mark.parametrize(("stated", "flags", "saved"), [(2048, [], 2048), (10**30, [], 2048), (2048, [99], 99)])
def test_the_saved_model_reads_as_many_tokens_as_the_original(train, stated, flags, saved):
    tiny.untrained("bert", max_position_embeddings=2048)[0].save_pretrained("model")
    tiny.wordpiece(stated).save_pretrained("model")
    folder = train("model", *(["--model-max-length", *flags] if flags else []))
    assert transformers.AutoTokenizer.from_pretrained(folder).model_max_length == saved


def test_a_card_says_how_to_use_the_model_and_names_no_path(train, files):
    attack = f"a2t^synonyms={files.synonyms!r}"
    folder = train(files.victim, "--attack", attack, "--num-clean-epochs", 0, "--lora-rank", 2, *files.flags[2:])
    for card in (folder / "README.md", folder / "adapter/README.md", folder.parent / "README.md"):
        text = card.read_text()
        assert Path(files.victim).parent.name not in text
        assert "NEGATIVE, POSITIVE" in text
        metadata = yaml.safe_load(text.split("---")[1])
        assert metadata["library_name"] == "transformers"
        assert "base_model" not in metadata


def test_a_card_names_a_base_model_on_the_hub(train, wrapper):
    wrapper.model.name_or_path = "an-org/a-model"
    args = TrainingArgs(num_epochs=1, output_dir="out")
    Trainer(wrapper, train_dataset=Dataset(tiny.reviews(4)), training_args=args).train()
    assert (
        yaml.safe_load(Path("out/best_model/README.md").read_text().split("---")[1])["base_model"] == "an-org/a-model"
    )


@pytest.mark.parametrize(
    ("name", "shown"),
    [("an-org/a-model", "an-org/a-model"), ("/home/someone/filter/best_model", "filter"), ("../a/b.json", "b.json")],
)
def test_of_a_path_only_the_last_part_is_shown(name, shown):
    assert public_name(name) == shown
