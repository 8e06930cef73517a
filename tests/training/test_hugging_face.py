"""The objective under transformers' own Trainer. Run as a script, this is one process of a launch."""

import os
import socket
import statistics
import subprocess
import sys
from pathlib import Path

import datasets
import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny
from tests.training import filters
from textattack_a2t import A2TError, HardeningTrainer
from textattack_a2t.bridge.results import outcome_of
from textattack_a2t.training import hugging_face


def trainer_of(model, tokenizer, folder, clean=0, rows=None, ours=None, **settings):
    data = [{**tokenizer(text), "label": label} for text, label in rows or tiny.reviews(96)]
    settings = {"num_train_epochs": 5, "learning_rate": 2e-3, "save_strategy": "no", "use_cpu": True, **settings}
    args = transformers.TrainingArguments(str(folder), report_to=[], disable_tqdm=True, **settings)
    parts = {"train_dataset": data, "eval_dataset": data, "processing_class": tokenizer}
    parts.update(ours or {})
    return HardeningTrainer(model, args, num_clean_epochs=clean, synonyms=tiny.SYNONYMS, **parts)


@pytest.fixture
def wrapper(files):
    return tiny.load_wrapper(files.natural)


def fooled(build, model, tokenizer):
    results = tiny.run_attack(build(HuggingFaceModelWrapper(model, tokenizer)), tiny.reviews(40, seed=9))
    outcomes = list(map(outcome_of, results))
    assert "skipped" not in outcomes
    return outcomes.count("succeeded")


@pytest.mark.slow
def test_it_hardens(wrapper, build, tmp_path):
    before = fooled(build, wrapper.model, wrapper.tokenizer)
    trainer_of(wrapper.model, wrapper.tokenizer, tmp_path, eval_strategy="epoch").train()
    assert fooled(build, wrapper.model, wrapper.tokenizer) < before / 2


@pytest.mark.slow
def test_it_hardens_through_an_adapter(files, wrapper, build, tmp_path):
    def fooled_after_training(seed):
        torch.manual_seed(seed)
        adapter = peft.LoraConfig(task_type="SEQ_CLS", target_modules="all-linear", r=32, lora_alpha=128)
        model = peft.get_peft_model(tiny.load_wrapper(files.natural).model, adapter)
        settings = {"learning_rate": 3e-3, "num_train_epochs": 20, "gradient_checkpointing": True}
        trainer_of(model, wrapper.tokenizer, tmp_path, ours={"hardened_share": 1}, **settings).train()
        return fooled(build, model.merge_and_unload(), wrapper.tokenizer)

    # On so small a model, how far one adapter gets depends on where it starts and on the processor's rounding.
    after = statistics.mean(map(fooled_after_training, range(3)))
    assert after < fooled(build, wrapper.model, wrapper.tokenizer) / 2


@pytest.mark.slow
def test_a_resumed_run_blends_with_the_same_weights(files, tmp_path):
    def trained(**resuming):
        transformers.set_seed(0)
        wrapper, settings = tiny.load_wrapper(files.base), {"save_strategy": "epoch", "num_train_epochs": 3}
        trainer_of(wrapper.model, wrapper.tokenizer, tmp_path, 1, **settings).train(**resuming)
        return wrapper.model.state_dict()

    whole = trained()
    clean, last = (load_file(tmp_path / f"checkpoint-{step}" / "model.safetensors") for step in (12, 36))
    for name in whole:
        if not name.startswith("classifier."):  # That layer is calibrated too.
            torch.testing.assert_close(whole[name], clean[name].lerp(last[name], 0.6))
    torch.testing.assert_close(trained(resume_from_checkpoint=str(tmp_path / "checkpoint-24")), whole)
    (tmp_path / "before-hardening.safetensors").unlink()
    with pytest.raises(A2TError, match="Copy it there"):
        trained(resume_from_checkpoint=str(tmp_path / "checkpoint-24"))


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_a_batchs_texts_are_read_back_from_its_tokens(family):
    tokenizer = tiny.untrained(family)[1]
    for rows in ([("the film was good",), ("dull",)], [("a film", "not a good story"), ("bad", "awful")]):
        batch = tokenizer(*map(list, zip(*rows, strict=True)), padding=True, return_tensors="pt")
        assert hugging_face.texts_of(tokenizer, batch["input_ids"].tolist()) == rows


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"clean": 5}, "Every step would be clean"),
        ({"label_smoothing_factor": 0.1}, "its own loss"),
        ({"load_best_model_at_end": True}, "unhardened"),
        ({"ours": {"hardened_share": 60}}, "hardened_share"),
        ({"rows": [("good", 0.5), ("bad", 1.0)]}, "scores"),
    ],
)
def test_what_it_cannot_honour_is_refused(wrapper, tmp_path, settings, cause):
    with pytest.raises(A2TError, match=cause):
        trainer_of(wrapper.model, wrapper.tokenizer, tmp_path, **settings).train()


@pytest.mark.slow
def test_clean_epochs_are_whole_epochs_and_a_stream_has_none(wrapper, tmp_path):
    trainer = trainer_of(wrapper.model, wrapper.tokenizer, tmp_path, clean=1, max_steps=14)
    trainer.train()
    assert trainer._stages.clean_steps == 12
    trainer.train_dataset = datasets.Dataset.from_list(trainer.train_dataset).to_iterable_dataset()
    with pytest.raises(A2TError, match="stream"):
        trainer.train()


@pytest.mark.slow
def test_two_processes_end_with_the_same_hardened_weights(files, wrapper, build, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port}".split()
    command = [sys.executable, *launch, "-m", "tests.training.test_hugging_face", files.natural, str(tmp_path)]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    first, second = (load_file(tmp_path / f"{rank}.safetensors") for rank in "01")
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    before = fooled(build, wrapper.model, wrapper.tokenizer)
    wrapper.model.load_state_dict(first)
    assert fooled(build, wrapper.model, wrapper.tokenizer) < before / 2


def test_several_gpus_with_no_launcher_are_refused(wrapper, tmp_path, monkeypatch):
    monkeypatch.setattr(transformers.TrainingArguments, "n_gpu", 2)
    with pytest.raises(A2TError, match="accelerate launch"):
        trainer_of(wrapper.model, wrapper.tokenizer, tmp_path)


@pytest.mark.slow
def test_an_imbalanced_filter_keeps_its_recall(rare_filter, tmp_path):
    wrapper = tiny.load_wrapper(rare_filter.model)
    validation = [{**wrapper.tokenizer(text), "label": label} for text, label in rare_filter.validation_rows]
    settings = {"num_train_epochs": 2, "per_device_train_batch_size": 32, "ours": {"eval_dataset": validation}}
    trainer_of(wrapper.model, wrapper.tokenizer, tmp_path, rows=rare_filter.training_rows, **settings).train()
    filters.assert_as_good(rare_filter, wrapper)


if __name__ == "__main__":
    loaded = tiny.load_wrapper(sys.argv[1])
    sizes = {"per_device_train_batch_size": 2, "gradient_accumulation_steps": 2}
    trainer = trainer_of(loaded.model, loaded.tokenizer, sys.argv[2], 1, num_train_epochs=6, **sizes)
    trainer.train()
    assert trainer.args.world_size == 2
    save_file(loaded.model.state_dict(), Path(sys.argv[2], f"{os.environ['RANK']}.safetensors"))
