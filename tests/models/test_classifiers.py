import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import textattack
import torch
from textattack.models.helpers import LSTMForClassification, WordCNNForClassification
from textattack.shared import AttackedText

from tests import tiny
from textattack_a2t import KeepStopWords
from textattack_a2t.engine.decision import softmax
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims import GradientRequest
from textattack_a2t.models.classifiers import lacks_head, load_wrapper
from textattack_a2t.models.victims import victim_of

TRAINING = ["--epochs", 8, "--num-clean-epochs", 7, "--per-device-train-batch-size", 8, "--lr", 3e-3]


@pytest.fixture
def attack(cli, files):
    def run(model, *flags, recipe="a2t", data=files.data):
        source = "--model-from-file" if ".py" in str(model) else "--model-from-huggingface"
        common = ["--dataset-from-file", data, "-n", -1, "--log-to-jsonl", "log.jsonl", *files.flags]
        cli("attack", "--recipe", recipe, source, model, *common, *flags)
        return tiny.read_jsonl("log.jsonl")[1:]

    return run


@pytest.fixture
def glove():
    """Where TextAttack's LSTM and CNN look for their word vectors."""
    folder = Path(os.environ["TA_CACHE_DIR"], "word_embeddings/glove200")
    folder.mkdir(parents=True, exist_ok=True)
    words = [*tiny.WORDS, *(f"filler{n}" for n in range(2000))]  # TextAttack's tokenizer cannot load a short list.
    np.save(folder / "glove.wordlist.npy", words)
    np.save(folder / "glove.6B.200d.mat.npy", np.random.default_rng(0).normal(size=(len(words), 8)))


class Trap:
    def __reduce__(self):
        return open, ("ran", "w")


@pytest.mark.slow
@pytest.mark.parametrize(
    "family",
    [
        "distilbert",
        "roberta",
        "xlm-roberta",
        "albert",
        "deberta-v2",
        "modernbert",
        "gpt2",
        "llama",
        "bart",
        "lstm",
        "cnn",
    ],
)
def test_train_attack_and_report(cli, files, attack, glove, family):
    if family not in ("lstm", "cnn"):
        padding = {"pad_token_id": None} if family == "gpt2" else {}
        for part in tiny.untrained(family, initializer_range=0.05, **padding):
            part.save_pretrained(family)
    flags = [
        "--dataset-from-file",
        files.data,
        *files.flags,
        "--synonyms",
        tiny.write_jsonl("s.json", [{"good": ["bad"]}]),
    ]
    cli(
        "train",
        "--model",
        family,
        "--attack",
        "a2t",
        *flags,
        *TRAINING,
        "--gamma",
        0.05,
        "--model-max-length",
        32,
        "--output-dir",
        "out",
    )
    lines, wrapper = attack("out", *flags), load_wrapper("out", "")
    cli("robustness", "--models", "out", *flags, "--attacks", "a2t", "--judge", "none", "--aopc-rows", 1)
    reported = sorted(tiny.read_jsonl("report/examples.jsonl")[1:], key=lambda line: line["index"])
    assert [line["perturbed"] for line in reported] == [line["perturbed"] for line in lines]
    assert "succeeded" in {line["outcome"] for line in lines}
    for line in lines:
        text = line["perturbed"]["text"]
        if family in ("lstm", "cnn"):
            logits = wrapper([text])
        else:
            logits = wrapper.model(wrapper.tokenizer(text, return_tensors="pt", truncation=True)["input_ids"]).logits
        assert (logits.argmax() != line["label"]) == (line["outcome"] in ("succeeded", "skipped"))


@pytest.mark.parametrize("cls", [LSTMForClassification, WordCNNForClassification])
def test_textattacks_own_models_are_ranked_by_their_gradient(glove, cls):
    model = cls(hidden_size=8, dropout=0.5, max_seq_length=12).train()
    victim, text = (
        victim_of(textattack.models.wrappers.PyTorchModelWrapper(model, model.tokenizer), 8),
        "good film was bad",
    )
    words = victim.align(Text.split([text]))
    [found] = victim.importance([GradientRequest((text,), lambda logits: softmax(logits) - [0, 1], words)])
    assert (words, model.training) == ([[0], [1], [2], [3]], True)
    ids = torch.tensor([model.tokenizer(text)])
    torch.nn.functional.cross_entropy(model.eval()(ids), torch.tensor([1])).backward()
    assert found == pytest.approx(model.get_input_embeddings().weight.grad[ids[0, :4]].abs().sum(1).tolist(), rel=1e-4)


def test_a_model_spread_over_devices_stays_where_it_is(files, wrapper, build, tmp_path):
    places = {"bert.embeddings": "cpu", "bert.encoder": "disk", "bert.pooler": "cpu", "classifier": "cpu"}
    expected = tiny.digest(tiny.run_attack(build(wrapper), tiny.reviews(6)))
    wrapper.model = type(wrapper.model).from_pretrained(files.victim, device_map=places, offload_folder=tmp_path)
    assert tiny.digest(tiny.run_attack(build(wrapper), tiny.reviews(6))) == expected
    assert next(wrapper.model.bert.encoder.parameters()).is_meta


@pytest.mark.slow
def test_stock_recipes_survive_odd_rows_under_our_command(attack, wrapper, capsys):
    texts = ["", "10/10", "a <SPLIT> good film \x1b[2J", "=good"]
    data = tiny.write_jsonl("a.jsonl", [{"text": t, "label": wrapper([t]).argmax().item()} for t in texts])
    lines = attack(wrapper.model.name_or_path, "--log-to-csv", "a.csv", recipe="deepwordbug", data=data)
    assert [line["outcome"] == "not_attackable" for line in lines] == [True, True, False, False]
    assert lines[2]["perturbed"]["text"].startswith("a <SPLIT> ")
    assert "\x1b[2J" not in capsys.readouterr().out
    assert "\"'=" in Path("a.csv").read_text()


@pytest.mark.slow
def test_another_language(attack, files, log):
    rows = [{"text": "La cast è bella, non è brutta.", "label": label} for label in (0, 1)] * 6
    Path("it.vec").write_text("bella 1 0\ngraziosa 1 0.1\nbrutta 0 1\norribile 0.1 1\nnon -1 0\nmai -1 0\n")
    Path("stop.txt").write_text("la\nè\nNON\n", encoding="utf-16")
    attack(files.victim, data=(data := tiny.write_jsonl("it.jsonl", rows)))
    assert "Few words have candidates" in log.text
    log.clear()
    flags = ["--synonyms", "it.vec", "--stop-words", "stop.txt", "--pos-tagger", "none", "--min-similarity", -1]
    swaps = {swap["new"] for line in attack(files.victim, *flags, data=data) for swap in line["swaps"]}
    assert set() < swaps <= {"graziosa", "orribile"}
    assert KeepStopWords("stop.txt")._get_modifiable_indices(AttackedText("La storia non è bella")) == {1, 4}
    assert not [record for record in log.records if record.levelname == "WARNING"]


@pytest.mark.slow
def test_remote_code_runs_only_when_asked_for(attack, files):
    config = json.loads((Path(shutil.copytree(files.victim, "custom")) / "config.json").read_text())
    classes = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    Path("custom/config.json").write_text(json.dumps({**config, "model_type": "own", "auto_map": classes}))
    Path("custom/own.py").write_text(
        "import transformers\nopen('ran', 'w').close()\n"
        "class Config(transformers.BertConfig):\n    model_type = 'own'\n"
        "class Model(transformers.BertForSequenceClassification):\n    config_class = Config\n"
    )
    with pytest.raises(SystemExit, match="add --trust-remote-code"):
        attack("custom")
    assert not Path("ran").exists()
    assert attack("custom", "--trust-remote-code") == attack(files.victim)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("pickle", "Cannot load the model"),
        ("truncated", "Cannot load the model"),
        ("no tokenizer", "its tokenizer is missing"),
        ("regression", "set up for regression"),
    ],
)
def test_a_broken_or_unfit_checkpoint_gets_one_line(attack, files, fault, message):
    folder = Path(shutil.copytree(files.victim, "model"))
    if fault == "pickle":
        (folder / "model.safetensors").unlink()
        torch.save({"classifier.weight": Trap()}, folder / "pytorch_model.bin")
    elif fault == "truncated":
        os.truncate(folder / "model.safetensors", 1000)
    elif fault == "no tokenizer":
        for file in [*folder.glob("tokenizer*"), *folder.glob("vocab.txt")]:
            file.unlink()
    else:
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps({**config, "problem_type": "regression"}))
    with pytest.raises(SystemExit, match=f"^textattack: error: .*{message}.*$"):
        attack("model")
    assert not Path("ran").exists()


def test_a_users_python_file_fails_in_one_line_with_the_traceback_on_request(attack):
    Path("model.py").write_text("1 / 0")
    with pytest.raises(SystemExit, match=r"model\.py raises ZeroDivisionError"):
        attack("model.py")
    with pytest.raises(ValueError, match="ZeroDivisionError"):
        attack("model.py", "--traceback")


@pytest.mark.parametrize(
    ("source", "architectures", "is_random"),
    [
        ("victim", ["OwnClassifier"], False),
        ("victim", None, False),
        ("base", None, True),
        ("base", ["BertForSequenceClassification"], True),
        ("masked_lm", ["BertForMaskedLM"], True),
    ],
)
def test_a_head_is_told_by_its_weights_and_not_by_its_name(files, tmp_path, source, architectures, is_random):
    config = Path(shutil.copytree(vars(files)[source], tmp_path / "model"), "config.json")
    config.write_text(json.dumps({**json.loads(config.read_text()), "architectures": architectures}))
    assert lacks_head(load_wrapper(config.parent, "")) == is_random
