"""The old names, until their callers use `Model`."""

from typing import Any

from textattack_a2t.models.service import Service
from textattack_a2t.models.task import Task

__all__ = ["Task", "announce_cost", "finish"]


def announce_cost(wrapper: Any, texts: float) -> None:
    if isinstance(wrapper.model, Service):
        wrapper.model.announce_cost(texts)


def finish(wrapper: Any) -> None:
    if isinstance(getattr(wrapper, "model", None), Service):
        wrapper.model.finish()
