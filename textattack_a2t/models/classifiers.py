"""The classifier that a hub id, a model folder or a training run's folder holds."""

import json
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import transformers
from textattack.models import helpers
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper, PyTorchModelWrapper

from textattack_a2t.assets.models import loading, remote_code
from textattack_a2t.errors import A2TError

_TEXTATTACK_CLASSES = ("LSTMForClassification", "WordCNNForClassification")
_HEAD_WEIGHT = re.compile(r"\.(classifier|classifier\.out_proj|score)\.weight$")


def model_location(name: str | Path) -> str:
    """A training run stands for its best model."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return str(name)
    if (folder / "config.json").is_file() or (folder / "adapter_config.json").is_file():
        return str(folder)
    if (folder / "best_model").is_dir():
        return str(folder / "best_model")
    raise A2TError(f"{folder} holds no model. Give a folder with a config.json, or that of a finished training run.")


def load_wrapper(name: str | Path, flag: str) -> ModelWrapper:
    name = model_location(name)
    with loading("model", name, flag):
        if (kind := _read_json(Path(name, "config.json")).get("architectures")) in _TEXTATTACK_CLASSES:
            model = getattr(helpers, kind).from_pretrained(name)
            return PyTorchModelWrapper(model, model.tokenizer)
        if is_adapter(name):
            return HuggingFaceModelWrapper(*_load_adapter(name))
        model = transformers.AutoModelForSequenceClassification.from_pretrained(name, **remote_code())
        return HuggingFaceModelWrapper(model, load_tokenizer(name))


def is_adapter(name: str) -> bool:
    return transformers.utils.find_adapter_config_file(name) is not None


def load_tokenizer(name: str) -> Any:
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **remote_code())
    except (TypeError, AttributeError) as error:  # How some tokenizer classes take a missing file.
        raise ValueError("its tokenizer is missing") from error
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise ValueError("its tokenizer is missing")
    return tokenizer


def has_head(config: Any) -> bool:
    return any(name.endswith("ForSequenceClassification") for name in config.architectures or ())


def lacks_head(wrapper: ModelWrapper) -> bool:
    """Whether a model that was just loaded has been given a head at random."""
    config = getattr(wrapper.model, "config", None)
    return bool(getattr(config, "architectures", None)) and not has_head(config)


def training_record(name: str | Path) -> dict[str, Any]:
    """The arguments of the run that made a model, if it was one of ours or TextAttack's."""
    folder = Path(model_location(name)).resolve()
    in_run = folder.name in ("best_model", "last_model") or folder.name.startswith("checkpoint-")
    places = (folder, folder.parent) if in_run else (folder,)
    return next(filter(None, (_read_json(place / "training_args.json") for place in places)), {})


def require_peft(purpose: str) -> None:
    if not find_spec("peft"):
        raise A2TError(f"{purpose} needs PEFT. Install the `lora` extra, or run `pip install peft`.")


def _load_adapter(name: str) -> tuple[Any, Any]:
    """Merged into its base, which makes it an ordinary model."""
    require_peft(f"The adapter {name}")
    import peft

    config = peft.PeftConfig.from_pretrained(name)
    if config.is_prompt_learning:
        raise A2TError(f"{name} is a prompt adapter, which shifts every token. Use a LoRA adapter or a whole model.")
    base, options = config.base_model_name_or_path, remote_code()
    heads = [weight for key, weight in peft.load_peft_weights(name, "cpu").items() if _HEAD_WEIGHT.search(key)]
    settings = transformers.AutoConfig.from_pretrained(name if Path(name, "config.json").is_file() else base, **options)
    if heads:
        settings.num_labels = len(heads[0])
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        base, config=settings, ignore_mismatched_sizes=bool(heads), **options
    )
    model = peft.PeftModel.from_pretrained(model, name).merge_and_unload().eval()
    model.holds_an_adapter = True
    if heads:
        model.config.architectures = [type(model).__name__]
    return model, load_tokenizer(name if Path(name, "tokenizer_config.json").is_file() else base)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return document if isinstance(document, dict) else {}
