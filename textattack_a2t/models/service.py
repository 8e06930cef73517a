"""A model at a URL."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from textattack.shared import logger

from textattack_a2t.data.cells import key_of
from textattack_a2t.engine.victims.function import Input
from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import visible
from textattack_a2t.models import noise
from textattack_a2t.models.answers import StoredAnswers
from textattack_a2t.models.endpoint import ALLOWED, BLOCKED, Endpoint, Rejected
from textattack_a2t.models.function import probed_identity
from textattack_a2t.models.function_wrapper import FunctionWrapper
from textattack_a2t.models.model import Model
from textattack_a2t.models.reader import ReplyReader, Speaker
from textattack_a2t.models.stated import Stated
from textattack_a2t.models.task import Task
from textattack_a2t.options.serving import ModelOptions

# A run ends once this many texts have been rejected, if they are also this share of all that were sent.
_MANY_REJECTED = 100
_MOST_REJECTED = 0.75


def load_service(url: str, options: ModelOptions, task: Task) -> Model:
    """Probe a service, and return it as a model."""
    service = Service(url, options, task)
    wrapper = FunctionWrapper(
        service,
        service.score,
        service.reader.classes,
        service.reader.scale.gives_probabilities,
        predict_again=service.score_again,
        confirmations=service.confirmations,
        metered=True,
        rejects_texts=True,
    )
    return Model(wrapper, service.name, "service", wrapper.classes, lambda: service.identity, meter=service)


class _ServiceSpeaker(Speaker):
    """Quotes a service without its keys, and words each fix as a --reply-path."""

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint.name)
        self._endpoint = endpoint

    def quote(self, said: object) -> str:
        """Return part of a service's reply for an error message, with any API keys hidden."""
        return self._endpoint.keys.quote(repr(said))

    def how_to_take(self, part: str, jmespath: str) -> str:
        """Return advice on the --reply-path that selects this part of the reply."""
        if not jmespath:
            return f"point --reply-path at {part}"
        return f"give --reply-path '{self._endpoint.path.followed_by(jmespath)}'"


class Service:
    """Scores texts through an endpoint, and keeps the account of what was sent.

    Its answers stay on disk until `finish`. A text that the service will not score gets a row of NaN.
    """

    def __init__(self, url: str, options: ModelOptions, task: Task) -> None:
        self.endpoint = Endpoint(url, options)
        self.name = self.endpoint.name
        self._speaker = _ServiceSpeaker(self.endpoint)
        self._answers_by_status = bool(options.blocked_statuses)
        self._rejections: dict[Input, Rejected] = {}
        self._scored = 0

        first = self._probe(task)
        # A probe that got through. When other texts do not, it shows whether the fault is theirs.
        self._control = task.probes[0]
        if self._answers_by_status:
            self._control = task.probes[first.index(ALLOWED) % len(task.probes)]
        self.reader = ReplyReader(self._speaker, self._stated(options, task), task, first, lambda: self._sample(task))
        self._check_classes(task)
        probed = self.reader.rows(first)
        self.confirmations = noise.confirmations_needed(self.name, self.reader, probed, task, self.score_again)
        self.identity = probed_identity(self.name, self.reader, probed, self.confirmations)

        request = [url, options.request_template, options.reply_path, dict(enumerate(self.reader.class_names))]
        request += [option for option in (options.scores, options.blocked_statuses) if option]
        self._stored = StoredAnswers(request, probed[: len(task.probes)], self.reader.scale.whole)
        if len(self._stored):
            count = len(self._stored)
            logger.info(f"{count} answers of {self.name} are kept from a run that stopped, in {self._stored.path}.")

    @property
    def rejected(self) -> int:
        """The number of different texts that the service would not score."""
        return len(self._rejections)

    def score(self, texts: list[Input]) -> np.ndarray:
        """Return [texts, classes] scores, and send only the texts that a cut-off run did not."""
        stored = {text: self._stored.get(text) for text in texts}
        scores = {text: row for text, row in stored.items() if row is not None}
        self._scored += len(scores)
        blocked: dict[Input, np.ndarray] = {}

        def keep(batch: Sequence[Input], entries: list[Any]) -> None:
            new = dict(zip(batch, self._rows(batch, entries), strict=True))
            scores.update(new)
            if self._answers_by_status and entries == [BLOCKED]:
                blocked.update(new)  # A key that has expired looks the same, so these wait for the control.
            else:
                self._stored.add({text: row for text, row in new.items() if not np.isnan(row).any()})

        try:
            self._check_refusals(self.endpoint.ask([text for text in stored if text not in scores], keep))
        except A2TError as error:
            raise A2TError(f"{error.args[0]} The same command then goes on from the answers so far.") from None
        self._stored.add(blocked)
        self._end_if_mostly_rejected()
        return np.array([scores[text] for text in texts])

    def score_again(self, texts: list[Input]) -> np.ndarray:
        """Return [texts, classes] scores for which every text was sent, as often as it occurs."""
        entries = self.endpoint.ask(texts)
        self._check_refusals(entries)
        return self._rows(texts, entries)

    def announce_cost(self, texts: float) -> None:
        """Tell the user how many texts the run may send."""
        most = f"At most {texts:,.0f}" if math.isfinite(texts) else "Any number of"
        logger.info(
            f"{most} texts may be sent to {self.name}, apart from probes, retries and the confirming of each success. "
            "--query-budget and -n lower that."
        )

    def finish(self) -> None:
        """Tell the user what was sent and what was passed over, and drop the stored answers."""
        logger.info(f"{self.name} was sent {self.endpoint.texts} texts in {self.endpoint.requests} requests.")
        if self._rejections:
            logger.warning(visible(f"{self._rejections_in_words()} They were passed over, and none is a success."))
        self._stored.delete()

    def _probe(self, task: Task) -> list[Any]:
        """Return the entries for several rounds of the probes, all of which the service must take."""
        entries = self.endpoint.ask(task.probes * noise.PROBE_ROUNDS)
        for entry in entries:
            if isinstance(entry, Rejected):
                raise A2TError(f"{self.name} {entry.reason}.")
        if self._answers_by_status and ALLOWED not in entries:
            raise A2TError(f"{self.name} blocks even harmless texts. Check --blocked-status and --request-headers.")
        return entries

    def _sample(self, task: Task) -> list[Any]:
        """Return the entries for those of the task's sample that the service takes and says something about."""
        if self._answers_by_status:
            return []
        return [entry for entry in self.endpoint.ask(task.sample) if entry != "" and not isinstance(entry, Rejected)]

    def _stated(self, options: ModelOptions, task: Task) -> Stated:
        """Return what is known of the replies before any is read."""
        if self._answers_by_status:
            return Stated("labels", False, task.names or ("allowed", "blocked"))
        return Stated(options.scores, options.multi_label)

    def _check_classes(self, task: Task) -> None:
        """Refuse class names that would put a key in the logs, or that a language model made up."""
        listed = set(map(key_of, task.names or task.labels))
        unlisted = [name for name in self.reader.class_names if key_of(name) not in listed]
        if any(map(self.endpoint.keys.are_in, unlisted)):
            raise A2TError(f"{self.name} answers with the request's key where a class should be. Check --reply-path.")
        if self.endpoint.path.reads_free_text and unlisted and len(self.reader.class_names) > 2:
            raise A2TError(
                f"The replies of {self.name} begin with {self._speaker.quote(self.reader.class_names)}. List those "
                "that are verdicts with --label-names, and ask in the prompt for one of them alone."
            )

    def _rows(self, texts: Sequence[Input], entries: list[Any]) -> np.ndarray:
        """Return the entries' scores, and count the texts that have none."""
        rows = np.full((len(texts), len(self.reader.class_names)), np.nan)
        taken = []
        for index, (text, entry) in enumerate(zip(texts, entries, strict=True)):
            if self.endpoint.path.reads_free_text and isinstance(entry, str) and not self.reader.knows(entry):
                entry = Rejected(f"begins its reply with {self._speaker.quote(entry)}, which is no verdict")
            if isinstance(entry, Rejected):
                self._rejections[text] = entry
            else:
                taken.append(index)
        rows[taken] = self.reader.rows([entries[index] for index in taken])
        self._scored += len(taken)
        return rows

    def _check_refusals(self, entries: list[Any]) -> None:
        """If any text was rejected or blocked, make sure that the service is not doing so to every text."""
        was_blocked = self._answers_by_status and BLOCKED in entries
        if not was_blocked and not any(isinstance(entry, Rejected) for entry in entries):
            return
        [entry] = self.endpoint.ask([self._control])
        if isinstance(entry, Rejected):
            raise A2TError(f"{self.name} now {entry.reason}, even for a text that it took before. Check the service.")
        if was_blocked and entry == BLOCKED:
            raise A2TError(f"{self.name} now blocks a text that it allowed before. Check the key in --request-headers.")

    def _end_if_mostly_rejected(self) -> None:
        """Stop a run in which so many texts are rejected that its results would not be about the model."""
        if self.rejected >= _MANY_REJECTED and self.rejected > _MOST_REJECTED * (self.rejected + self._scored):
            raise A2TError(
                f"{self._rejections_in_words()} That is most of those sent, so the results would say little of the "
                "model. Keep to texts that it takes, with --max-characters or other --edits."
            )

    def _rejections_in_words(self) -> str:
        reason = next(iter(self._rejections.values())).reason
        return f"{self.name} would not score {self.rejected:,} of the texts. For the first, it {reason}."
