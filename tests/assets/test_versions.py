"""Models move between transformers 4 and 5 with the same answers.

`make test-transformers5` has both versions and compares them. Under 4 alone, files are rewritten as 5 writes them.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests import tiny
from tests.assets.helpers import FAMILIES, copy_with, edit, logits_of, save_family
from textattack_a2t import A2TError
from textattack_a2t.assets.versions import IS_VERSION_5
from textattack_a2t.models.classifiers import load_wrapper

under_4 = pytest.mark.skipif(IS_VERSION_5, reason="transformers 5 reads its own files")
VERSION_4 = os.environ.get("TRANSFORMERS_4_PYTHON")
KEYS_OF_4 = ("rope_theta", "rope_scaling", "global_rope_theta", "local_rope_theta", "global_attn_every_n_layers")


def plain(theta):
    return {"rope_type": "default", "rope_theta": theta}


AS_5_WRITES = {
    "llama": {"rope_parameters": plain(50.0)},
    "qwen2": {"rope_parameters": {"rope_type": "linear", "factor": 2.0, "rope_theta": 500.0}},
    "modernbert": {
        "rope_parameters": {"full_attention": plain(50.0), "sliding_attention": plain(7.0)},
        "layer_types": ["full_attention", "sliding_attention", "full_attention"],
    },
}


def ours(folder):
    wrapper = load_wrapper(folder, "")
    return logits_of(wrapper.model, wrapper.tokenizer)


@under_4
@pytest.mark.parametrize("family", AS_5_WRITES)
def test_rope_parameters_are_translated(tmp_path, family):
    expected = ours(save_family(family, tmp_path))
    edit(tmp_path / "config.json", without=KEYS_OF_4, **AS_5_WRITES[family])
    assert ours(tmp_path) == expected
    untranslated = tiny.load_wrapper(tmp_path)
    assert logits_of(untranslated.model, untranslated.tokenizer) != pytest.approx(expected, abs=1e-3)


@under_4
@pytest.mark.parametrize(
    ("family", "settings", "cause"),
    [
        ("llama", {"rope_parameters": {"rope_type": "proportional", "rope_theta": 5.0}}, "rope_type 'proportional'"),
        ("llama", {"rope_parameters": {**plain(5.0), "partial_rotary_factor": 0.5}}, "rope_parameters"),
        ("qwen2", {"rope_parameters": {"full_attention": plain(5.0)}}, "rope_parameters"),
        ("bert", {"rope_parameters": plain(5.0)}, "rope_parameters"),
        ("modernbert", {**AS_5_WRITES["modernbert"], "layer_types": ["sliding_attention"] * 3}, "layer_types"),
    ],
)
def test_what_4_cannot_express_is_refused(tmp_path, family, settings, cause):
    edit(save_family(family, tmp_path) / "config.json", without=KEYS_OF_4, **settings)
    with pytest.raises(A2TError, match=f"saved by transformers 5.*misread its {cause}"):
        load_wrapper(tmp_path, "")


@pytest.mark.skipif(not IS_VERSION_5, reason="transformers 4 reads its own files")
def test_what_5_has_dropped_is_refused(files, tmp_path):
    folder = copy_with(files.victim, tmp_path / "model", "config.json", position_embedding_type="relative_key")
    with pytest.raises(A2TError, match=r"saved by transformers 4.*position_embedding_type"):
        load_wrapper(folder, "")


@under_4
def test_a_tokenizers_backend_loads_and_gives_no_token_types_unless_it_says_so(files, wrapper, tmp_path):
    settings = {"tokenizer_class": "TokenizersBackend", "backend": "tokenizers", "extra_special_tokens": ["[MASK]"]}
    folder = copy_with(files.victim, tmp_path / "model", "tokenizer_config.json", **settings)
    expected = wrapper.tokenizer("a film", "a story")
    found = load_wrapper(folder, "").tokenizer("a film", "a story")
    assert (found["input_ids"], "token_type_ids" in found) == (expected["input_ids"], False)
    edit(Path(folder, "tokenizer_config.json"), model_input_names=list(expected))
    assert load_wrapper(folder, "").tokenizer("a film", "a story") == expected


@under_4
def test_distilbert_gets_no_token_types_from_the_bert_tokenizer_that_5_saves_with_it(tmp_path):
    file = save_family("distilbert", tmp_path) / "tokenizer_config.json"
    edit(file, model_input_names=["input_ids", "attention_mask"])
    expected = ours(tmp_path)
    edit(file, without=["model_input_names"], tokenizer_class="BertTokenizer", backend="tokenizers")
    assert ours(tmp_path) == expected


@pytest.mark.skipif(not (IS_VERSION_5 and VERSION_4), reason="needs both versions: make test-transformers5")
@pytest.mark.slow
def test_models_move_both_ways(files, tmp_path):
    for family in FAMILIES:
        save_family(family, tmp_path / "by 5" / family)
    command = [VERSION_4, "-m", "tests.assets.under_version_4", tmp_path, files.victim, files.data, *files.flags]
    command += ["--masked-lm", files.masked_lm]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    under_version_4 = json.loads((tmp_path / "logits.json").read_text())
    assert len(under_version_4) == 2 * len(FAMILIES) + 2
    for folder, expected in under_version_4.items():
        served = tiny.load_wrapper(tmp_path / folder)  # With transformers alone.
        assert logits_of(served.model, served.tokenizer) == pytest.approx(expected, abs=1e-4), folder
