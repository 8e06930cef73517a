"""Checkpoints that would run or write something are refused, whichever library loads them."""

import pytest
import torch
import transformers

from tests.assets.helpers import copy_with
from textattack_a2t import A2TError
from textattack_a2t.assets.models import load_encoder, load_masked_lm, loading
from textattack_a2t.audit.scorers import load_scorer
from textattack_a2t.models.loading import load_model
from textattack_a2t.options.attack import Options

KERNEL = "nobody/no-such-kernel"
LOADERS = {
    "victim": load_model,
    "encoder": load_encoder,
    "masked_lm": load_masked_lm,
    "nli": lambda name: load_scorer(f"nli:{name}", ""),
}


@pytest.mark.parametrize("kind", LOADERS)
@pytest.mark.parametrize(
    "settings",
    [
        {"_attn_implementation_internal": KERNEL},
        {"_attn_implementation": {"": KERNEL}},
        {"text_config": {"attn_implementation": KERNEL}},
    ],
    ids=["internal", "for each part", "nested"],
)
def test_a_config_that_names_a_kernel_is_refused(files, tmp_path, kind, settings):
    folder = copy_with(vars(files)[kind], tmp_path / "model", "config.json", **settings)
    with pytest.raises(A2TError, match=rf"{KERNEL}.*download that code.*trust_remote_code"):
        LOADERS[kind](folder)


def test_so_is_a_kernel_in_a_sentence_encoders_own_settings(files, tmp_path):
    arguments = {"attn_implementation": KERNEL}
    folder = copy_with(files.encoder, tmp_path / "model", "sentence_bert_config.json", model_kwargs=arguments)
    with pytest.raises(A2TError, match="download that code"):
        load_encoder(folder)


def test_a_kernel_may_be_trusted_and_a_built_in_implementation_needs_no_trust(files, tmp_path):
    folder = copy_with(files.victim, tmp_path / "kernel", "config.json", _attn_implementation_internal=KERNEL)
    with Options.of(trust_remote_code=True).as_defaults(), loading("model", folder, ""):
        assert transformers.AutoConfig.from_pretrained(folder).model_type == "bert"
    folder = copy_with(files.victim, tmp_path / "eager", "config.json", _attn_implementation_internal="eager")
    assert load_model(folder).classes.size == 2


@pytest.mark.parametrize("kind", LOADERS)
def test_a_chat_template_whose_name_is_a_path_is_refused(files, tmp_path, kind):
    templates = [{"name": "default", "template": "a"}, {"name": "../../beside", "template": "b"}]
    folder = copy_with(vars(files)[kind], tmp_path / "model", "tokenizer_config.json", chat_template=templates)
    with pytest.raises(A2TError, match="would write outside the model's folder"):
        LOADERS[kind](folder)


def test_a_model_is_loaded_in_float32_and_transformers_is_left_as_it_was(wrapper, tmp_path):
    wrapper.model.to(torch.bfloat16).save_pretrained(tmp_path)
    wrapper.tokenizer.save_pretrained(tmp_path)
    before = vars(transformers.PreTrainedModel)["from_pretrained"]
    assert load_model(tmp_path).wrapper.model.dtype == torch.float32
    assert vars(transformers.PreTrainedModel)["from_pretrained"] is before
