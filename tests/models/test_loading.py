"""The one way in for every kind of model."""

import copy
from pathlib import Path

import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer

from tests import tiny
from tests.models.spam import each
from textattack_a2t import A2TError, attack, robustness
from textattack_a2t.data.labels import Classes
from textattack_a2t.models.loading import check_stored, is_stored, load_model
from textattack_a2t.options.serving import ModelOptions

NO_HEAD = "no trained classification head"


def test_a_model_says_what_it_is(files, wrapper):
    sources = [files.victim, wrapper, (wrapper.model, wrapper.tokenizer), each(float)]
    models = list(map(load_model, sources))
    assert [model.kind for model in models] == ["folder", "wrapper", "wrapper", "function"]
    assert [model.can_train for model in models] == [True, True, True, False]
    assert [model.location for model in models] == [files.victim, None, None, None]
    assert list(map(is_stored, sources)) == [True, False, False, False]
    assert models[0].classes == Classes(2, ["NEGATIVE", "POSITIVE"])
    assert models[0].victim is models[0].victim and load_model(models[0]) is models[0]


def test_a_bare_encoder_is_refused_by_every_entry_that_does_not_train(cli, files):
    with pytest.raises(A2TError, match=NO_HEAD):
        attack(files.base, "good", **files.options)
    with pytest.raises(A2TError, match=NO_HEAD):
        robustness(files.encoder, files.data, **files.options)
    with pytest.raises(SystemExit, match=NO_HEAD):
        cli("attack", "--recipe", "a2t", "--model-from-huggingface", files.base, "--dataset-from-file", files.data)
    assert load_model(files.base, untrained_head=True).can_train


def test_an_object_with_a_random_head_is_refused_until_it_is_trained(files):
    wrapper = tiny.load_wrapper(files.base)
    pipeline = transformers.pipeline("text-classification", files.base)
    for source in (wrapper, (wrapper.model, wrapper.tokenizer), pipeline, SentenceTransformer(files.encoder)):
        with pytest.raises(A2TError, match=NO_HEAD):
            load_model(source)
    wrapper.model(**wrapper.tokenizer("good", return_tensors="pt"), labels=torch.tensor([1])).loss.backward()
    torch.optim.SGD(wrapper.model.parameters(), 0.1).step()
    assert load_model(wrapper).kind == "wrapper"


def test_a_decoders_head_has_no_bias_to_show_that_it_is_random(tmp_path, log):
    for part in tiny.untrained("llama", transformers.AutoModel):
        part.save_pretrained(tmp_path)
    with pytest.raises(A2TError, match=NO_HEAD):
        load_model(tmp_path)
    assert len({load_model(tmp_path, untrained_head=True).identity.digest for _ in range(2)}) == 1
    load_model(tiny.load_wrapper(tmp_path))
    assert "was loaded without a head" in log.text


def test_a_checkpoint_with_no_problem_type_is_not_given_a_softmax_on_multi_label_rows(cli):
    for part in tiny.untrained("bert", id2label={0: "spam", 1: "abuse"}):
        part.save_pretrained("untyped")
    Path("rows.csv").write_text("text,spam,abuse\ngood film,1,0\nbad story,0,0\ndull cast,1,1\n")
    command = ["attack", "--recipe", "a2t-evasion", "--edits", "leet", "--model-from-huggingface", "untyped"]
    command += ["--dataset-from-file", "rows.csv", "--log-to-jsonl", "log.jsonl"]
    for goal in ([], ["--evade", "spam"]):
        with pytest.raises(SystemExit, match="--multi-label"):
            cli(*command, *goal)
    cli(*command, "--multi-label")
    assert [len(line["original_output"]) for line in tiny.read_jsonl("log.jsonl")[1:]] == [2, 2, 2]


@pytest.mark.parametrize("multi_label", [None, True])
def test_a_stored_model_is_checked_without_its_weights(files, monkeypatch, multi_label):
    options = ModelOptions(multi_label=multi_label)
    expected = load_model(files.nli, options).classes
    with pytest.raises(A2TError, match=NO_HEAD):
        check_stored(files.base)
    monkeypatch.setattr(transformers.AutoModelForSequenceClassification, "from_pretrained", None)
    assert check_stored(files.nli, options) == expected


def test_what_the_options_state_is_not_left_on_the_users_wrapper(wrapper):
    attributes = copy.copy(vars(wrapper))
    assert load_model(wrapper, ModelOptions(multi_label=True)).victim.multi_label
    assert vars(wrapper) == attributes and not load_model(wrapper).victim.multi_label


def test_an_option_for_a_service_is_refused_without_one(wrapper):
    with pytest.raises(A2TError, match="for a model at a URL"):
        attack(wrapper, "good", request_timeout=3)


@pytest.mark.parametrize(
    ("paths", "given", "message"),
    [
        (["nlp/config.cfg", "nlp/meta.json"], "nlp", r"spaCy.*doc\.cats"),
        (["filter.ftz"], "filter.ftz", r"fastText.*k=-1"),
        (["m/config.json", "m/pytorch_model.bin"], "m/pytorch_model.bin", "Give its folder"),
        (["notes.txt"], "notes.txt", "is no model"),
        ([], "gone.joblib", "There is no file"),
    ],
)
def test_a_path_that_we_cannot_load_says_what_to_give(tmp_path, paths, given, message):
    for path in paths:
        Path(tmp_path, path).parent.mkdir(exist_ok=True)
        Path(tmp_path, path).write_text("{}")
    with pytest.raises(A2TError, match=message):
        attack(tmp_path / given, "good", recipe="a2t-evasion")
    assert not is_stored(tmp_path / given)


def test_an_object_that_is_no_model_says_what_to_give(wrapper):
    with pytest.raises(A2TError, match="Give a function"):
        load_model(3)
    with pytest.raises(A2TError, match="without its tokenizer"):
        load_model(wrapper.model)
