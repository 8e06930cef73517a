"""The checks on every transformers checkpoint that we load, whichever library does the loading."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from importlib import import_module
from typing import Any

import torch
import transformers

from textattack_a2t.assets import versions
from textattack_a2t.errors import A2TError
from textattack_a2t.overrides import replaced
from textattack_a2t.plugin.deferred import quick_imports

_HUB_OPTIONS = ("cache_dir", "local_files_only", "revision", "subfolder", "token")
_patching = threading.RLock()


@contextmanager
def checked_checkpoints(*, trust_remote_code: bool) -> Iterator[None]:
    """Within this block, transformers refuses unsafe checkpoints, reads the other version's, and loads in float32.

    sentence-transformers, PEFT and TextAttack call transformers on files that they choose themselves, so the checks
    wrap transformers' own loading methods for as long as the block lasts.
    """
    with quick_imports():
        for module in ("modeling_utils", "models.auto.modeling_auto", "models.auto.tokenization_auto"):
            import_module(f"transformers.{module}")

    def get_config_dict(load: Callable[..., Any], name: Any, **options: Any) -> tuple[dict[str, Any], Any]:
        settings, unused = load(name, **options)
        if not trust_remote_code:
            _refuse_kernels(name, settings)
        return _translated(name, settings), unused

    def load_model(load: Callable[..., Any], name: Any, *args: Any, **options: Any) -> Any:
        if not trust_remote_code:
            _refuse_kernels(name, options)  # A sentence encoder's own files can supply these.
        if versions.IS_VERSION_5 and not options.keys() & {"dtype", "torch_dtype"}:
            options["dtype"] = torch.float32
        return load(name, *args, **options)

    refusals: list[A2TError] = []
    with _patching, ExitStack() as stack:
        stack.enter_context(_wrapped(transformers.PretrainedConfig, "get_config_dict", get_config_dict, refusals))
        stack.enter_context(_wrapped(transformers.PreTrainedModel, "from_pretrained", load_model, refusals))
        stack.enter_context(_wrapped(transformers.AutoTokenizer, "from_pretrained", _load_tokenizer, refusals))
        try:
            yield
        finally:
            if refusals:  # `AutoProcessor` catches every error, and then goes on or raises another.
                raise refusals[0]


def check_chat_templates(tokenizer: Any, name: object) -> None:
    """Refuse a tokenizer whose chat templates would be saved outside its folder (CVE-2026-9856).

    Before 5.10, transformers uses each template's name as a file's path.
    """
    templates = getattr(tokenizer, "chat_template", None)
    for template_name in templates if isinstance(templates, dict) else ():
        if any(mark in str(template_name) for mark in "/\\:"):
            raise A2TError(
                f"The tokenizer of {name} has a chat template named {template_name!r:.80}, so saving it would write "
                "outside the model's folder. Do not use this model, or delete chat_template from its "
                "tokenizer_config.json."
            )


def _refuse_kernels(name: object, settings: Mapping[str, Any], key_above: str = "") -> None:
    """Refuse settings that name a hub repository as a kernel, whose code transformers would run (CVE-2026-4372)."""
    for key, value in settings.items():
        # One implementation may be given for each part of a model, in a dictionary.
        setting = key_above if _names_a_kernel(key_above) else str(key)
        if isinstance(value, Mapping):
            if key not in ("id2label", "label2id"):
                _refuse_kernels(name, value, setting)
        elif _names_a_kernel(setting) and isinstance(value, str) and "/" in value:
            raise A2TError(
                f"The model {name} sets {setting} to {value!r:.80}, which would download that code and run it. If you "
                "trust it, add --trust-remote-code."
            )


def _names_a_kernel(key: str) -> bool:
    return "_implementation" in key


def _translated(name: object, settings: dict[str, Any]) -> dict[str, Any]:
    try:
        return versions.translate_config(settings)
    except versions.Untranslatable as error:
        other = 4 if versions.IS_VERSION_5 else 5
        raise A2TError(
            f"The model {name} was saved by transformers {other}, and transformers {transformers.__version__} would "
            f"misread its {error}. Install textattack-a2t beside transformers {other}, as docs/install.md shows."
        ) from error


def _load_tokenizer(load: Callable[..., Any], name: Any, *args: Any, **options: Any) -> Any:
    """Do what `AutoTokenizer.from_pretrained` does, for a tokenizer that either version has saved, and check it."""
    from transformers.models.auto.tokenization_auto import get_tokenizer_config

    hub_options = {key: options[key] for key in _HUB_OPTIONS if key in options}

    def family() -> str | None:
        config, _ = transformers.PretrainedConfig.get_config_dict(name, **hub_options)
        return config.get("model_type")

    generic_options = versions.generic_tokenizer_options(get_tokenizer_config(name, **hub_options), family)
    if generic_options is None:
        tokenizer = load(name, *args, **options)
    else:
        ours = {key: value for key, value in options.items() if key not in ("config", "use_fast", "trust_remote_code")}
        with quiet():  # It would warn that the class is not the saved one.
            tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(name, *args, **generic_options | ours)
    check_chat_templates(tokenizer, name)
    return tokenizer


@contextmanager
def quiet() -> Iterator[None]:
    """Within this block, transformers logs only errors."""
    level = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity(logging.ERROR)
    try:
        yield
    finally:
        transformers.logging.set_verbosity(level)


def _wrapped(
    owner: type, method: str, wrapper: Callable[..., Any], refusals: list[A2TError]
) -> AbstractContextManager[None]:
    """Within this block, a class method calls `wrapper` with the original method and then its arguments.

    Each `A2TError` that it raises is also added to `refusals`.
    """
    original = vars(owner)[method]

    def replacement(cls: type, pretrained_model_name_or_path: Any, *args: Any, **options: Any) -> Any:
        try:
            return wrapper(original.__get__(None, cls), pretrained_model_name_or_path, *args, **options)
        except A2TError as refusal:
            refusals.append(refusal)
            raise

    return replaced(owner, method, classmethod(replacement))
