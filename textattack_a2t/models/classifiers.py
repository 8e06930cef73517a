"""The classifier that a hub id, a model folder or a training run's folder holds."""

import json
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import torch
import transformers
from textattack.models import helpers
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper, PyTorchModelWrapper

from textattack_a2t.assets.models import loading, remote_code
from textattack_a2t.errors import A2TError

_TEXTATTACK_CLASSES = {cls.__name__: cls for cls in (helpers.LSTMForClassification, helpers.WordCNNForClassification)}
_HEAD_WEIGHT = re.compile(r"\.(classifier|classifier\.out_proj|score)\.weight$")
_head_is_random: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()  # For each model that was loaded here.


def model_location(name: str | Path) -> str:
    """Return the hub id or folder to load. A training run's folder stands for its best model."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return str(name)
    if (folder / "config.json").is_file() or (folder / "adapter_config.json").is_file():
        return str(folder)
    if (folder / "best_model").is_dir():
        return str(folder / "best_model")
    raise A2TError(f"{folder} holds no model. Give a folder with a config.json, or that of a finished training run.")


def load_wrapper(name: str | Path, flag: str) -> ModelWrapper:
    """Load a classifier with its tokenizer, on the CPU. A bare encoder gets a random head, as `lacks_head` tells."""
    name = model_location(name)
    with loading("model", name, flag):
        architecture = _read_json(Path(name, "config.json")).get("architectures")
        if isinstance(architecture, str) and architecture in _TEXTATTACK_CLASSES:
            model = _TEXTATTACK_CLASSES[architecture].from_pretrained(name)
            return PyTorchModelWrapper(model, model.tokenizer)
        if is_adapter(name):
            return _load_adapter(name)
        return HuggingFaceModelWrapper(_load_classifier(name), load_tokenizer(name))


def _load_classifier(name: str, **options: Any) -> Any:
    """Load a transformers classifier, and note whether the checkpoint had all the weights of its head."""
    model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
        name, output_loading_info=True, **remote_code(), **options
    )
    _head_is_random[model] = any(not key.startswith(f"{model.base_model_prefix}.") for key in report["missing_keys"])
    return model


def is_adapter(name: str) -> bool:
    """Return whether a folder or hub id holds a PEFT adapter."""
    return transformers.utils.find_adapter_config_file(name) is not None


def load_tokenizer(name: str) -> Any:
    """Load a model's tokenizer, and raise `ValueError` if its files are missing. Call it within `loading`."""
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **remote_code())
    except (TypeError, AttributeError) as error:  # How some tokenizer classes take a missing file.
        raise ValueError("its tokenizer is missing") from error
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise ValueError("its tokenizer is missing")
    return tokenizer


def has_head(config: Any) -> bool:
    """Return whether a transformers config names a sequence classifier as its architecture."""
    return any(name.endswith("ForSequenceClassification") for name in config.architectures or ())


def lacks_head(wrapper: ModelWrapper) -> bool:
    """Return whether a model was given a random head on loading. For one that others loaded, go by its config."""
    if not isinstance(wrapper.model, torch.nn.Module):
        return False
    if wrapper.model in _head_is_random:
        return _head_is_random[wrapper.model]
    config = getattr(wrapper.model, "config", None)
    return isinstance(config, transformers.PretrainedConfig) and bool(config.architectures) and not has_head(config)


def training_record(name: str | Path) -> dict[str, Any]:
    """Return the arguments of the run that made a model, if it was one of ours or TextAttack's, or else {}."""
    folder = Path(model_location(name)).resolve()
    in_run = folder.name in ("best_model", "last_model") or folder.name.startswith("checkpoint-")
    places = (folder, folder.parent) if in_run else (folder,)
    return next(filter(None, (_read_json(place / "training_args.json") for place in places)), {})


def require_peft(purpose: str) -> None:
    """Refuse to go on without PEFT. `purpose` opens the message."""
    if not find_spec("peft"):
        raise A2TError(f"{purpose} needs PEFT. Install the `lora` extra, or run `pip install peft`.")


def _load_adapter(name: str) -> ModelWrapper:
    """Load an adapter and merge it into its base, which makes it an ordinary model."""
    require_peft(f"The adapter {name}")
    import peft

    config = peft.PeftConfig.from_pretrained(name)
    if config.is_prompt_learning:
        raise A2TError(f"{name} is a prompt adapter, which shifts every token. Use a LoRA adapter or a whole model.")
    base = config.base_model_name_or_path
    heads = [weight for key, weight in peft.load_peft_weights(name, "cpu").items() if _HEAD_WEIGHT.search(key)]
    has_own_config = Path(name, "config.json").is_file()
    settings = transformers.AutoConfig.from_pretrained(name if has_own_config else base, **remote_code())
    if heads:
        settings.num_labels = len(heads[0])
    base_model = _load_classifier(base, config=settings, ignore_mismatched_sizes=bool(heads))
    model = peft.PeftModel.from_pretrained(base_model, name).merge_and_unload().eval()
    model.holds_an_adapter = True
    _head_is_random[model] = _head_is_random[base_model] and not heads
    if heads:
        model.config.architectures = [type(model).__name__]
    has_own_tokenizer = Path(name, "tokenizer_config.json").is_file()
    return HuggingFaceModelWrapper(model, load_tokenizer(name if has_own_tokenizer else base))


def _read_json(path: Path) -> dict[str, Any]:
    """Return the object in a JSON file, or {} if there is none to be read."""
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return document if isinstance(document, dict) else {}
