"""A function or a service as a wrapper, which knows its classes."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger

from textattack_a2t.assets.download import cache_dir
from textattack_a2t.errors import A2TError, brief, writing
from textattack_a2t.models.endpoint import Endpoint
from textattack_a2t.models.replies import Replies
from textattack_a2t.options.flags import given
from textattack_a2t.options.serving import Serving
from textattack_a2t.storage import hash_of

FORMAT, VERSION = "textattack-a2t/answers", 1
_PROBES = ("What a wonderful day, thank you!", "This is awful, and I hate it.", "Where is my card?", "Win cash now")


class Task(NamedTuple):
    """What the data tells of the model that it is for."""

    pairs: bool = False
    names: Sequence[str] | None = None  # Its classes in order, if anything lists them.
    labels: Sequence[str] = ()  # Those that occur in it.
    sample: Sequence[Any] = ()  # Some of its texts.


class Served(ModelWrapper):
    """`model` may have the attributes `label_names`, `multi_label` and `outputs`. The rest is seen from its replies."""

    def __init__(self, model: Any, call: Callable[[list[Any]], Any], name: str, task: Task, serving: Serving) -> None:
        self.model, self._call, self.name = model, call, name
        first = self._ask(list(zip(_PROBES, reversed(_PROBES), strict=True) if task.pairs else _PROBES))
        self._replies = replies = Replies(name, first)
        own = getattr(model, "label_names", None)
        names = own or task.names
        replies.settle(names, task.labels, self._ask(list(task.sample)) if replies.partial and not names else ())
        self.outputs = getattr(model, "outputs", None) or ("probabilities" if replies.are_shares else "logits")
        stated = given(serving.multi_label, getattr(model, "multi_label", None))
        self.multi_label = bool(given(stated, self.outputs == "probabilities" and not replies.sum_to_one))
        if self.multi_label and stated is None:
            logger.info(f"The scores of {name} do not add up to 1, so it is taken for a multi-label model.")
        classes = own or [one if isinstance(one, str) else f"LABEL_{one}" for one in replies.classes]
        if len(classes) != len(replies.classes):
            raise A2TError(f"{name} has {len(classes)} label_names and {len(replies.classes)} scores. Name each once.")
        kind = "multi_label_classification" if self.multi_label else None
        self.config = SimpleNamespace(id2label=dict(enumerate(classes)), problem_type=kind)
        self.probed = self._rows(first)

    def __call__(self, texts: Sequence[Any]) -> np.ndarray:
        return self._rows(self._ask(list(texts)))

    def _ask(self, texts: list[Any]) -> list[Any]:
        try:
            replies = self._call(texts) if texts else []
            replies = replies.tolist() if hasattr(replies, "tolist") else list(replies)
        except A2TError:
            raise
        except Exception as error:
            raise A2TError(
                f"{self.name} raises {type(error).__name__}: {brief(error)}. It must take a list of texts, and return "
                "an entry for each."
            ) from error
        if len(replies) != len(texts):
            raise A2TError(f"{self.name} returns {len(replies)} entries for {len(texts)} texts. Give one for each.")
        return replies

    def _rows(self, replies: list[Any]) -> np.ndarray:
        return self._replies.rows(replies, shares=self.outputs == "probabilities", rivals=not self.multi_label)


class Remote(Served):
    """Its answers stay on disk until `finish`, so that a run which was stopped sends none of its texts again."""

    metered = True

    def __init__(self, url: str, task: Task, serving: Serving) -> None:
        super().__init__(endpoint := Endpoint(url, serving), self._replies_to, endpoint.name, task, serving)
        asked = [url, serving.request_template, serving.reply_path, self.config.id2label]
        self._file = cache_dir() / "answers" / f"{hash_of([FORMAT, VERSION, *asked])}.jsonl"
        self._earlier = self._kept()
        if self._earlier:
            logger.info(
                f"{len(self._earlier)} answers of {self.name} are kept from a run that stopped, in {self._file}."
            )

    def __call__(self, texts: Sequence[Any]) -> np.ndarray:
        keys = {text: hash_of([text])[:32] for text in texts}
        rows = {key: self._earlier[key] for key in keys.values() if key in self._earlier}

        def keep(batch: Sequence[Any], replies: list[Any]) -> None:
            new = dict(zip(map(keys.__getitem__, batch), self._rows(replies).tolist(), strict=True))
            rows.update(new)
            self._write(new)

        try:
            self.model.ask([text for text, key in keys.items() if key not in rows], keep)
        except A2TError as error:
            raise A2TError(f"{error} The same command then goes on from the answers so far.") from None
        return np.array([rows[keys[text]] for text in texts])

    def finish(self) -> None:
        logger.info(f"{self.name} was sent {self.model.texts} texts in {self.model.requests} requests.")
        self._file.unlink(missing_ok=True)

    def _replies_to(self, texts: list[Any]) -> list[Any]:
        found: dict[Any, Any] = {}
        self.model.ask(texts, lambda batch, replies: found.update(zip(batch, replies, strict=True)))
        return [found[text] for text in texts]

    def _kept(self) -> dict[str, list[float]]:
        """They hold only while the service answers the probes as it did then."""
        kept: dict[str, Any] = {}
        for line in self._file.read_bytes().splitlines() if self._file.exists() else ():
            with suppress(ValueError):  # A line that a kill cut short.
                kept.update(json.loads(line))
        header = {key: kept.pop(key, None) for key in ("format", "version", "probes")}
        if header["probes"] and np.allclose(header["probes"], self.probed, rtol=1e-3, atol=1e-6):
            return kept
        self._file.unlink(missing_ok=True)
        self._write({"format": FORMAT, "version": VERSION, "probes": self.probed.tolist()})
        return {}

    def _write(self, line: dict[Any, Any]) -> None:
        with writing(self._file, "TA_CACHE_DIR"):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps(line))


def announce_cost(wrapper: Any, texts: float) -> None:
    if isinstance(wrapper, Remote):
        most = f"At most {texts:,.0f}" if texts < float("inf") else "Any number of"
        logger.info(f"{most} texts may be sent to {wrapper.name}, retries aside. --query-budget and -n lower that.")


def finish(wrapper: Any) -> None:
    if isinstance(wrapper, Remote):
        wrapper.finish()
