"""The one reader of a function's or a service's replies. It refuses what it cannot be sure of."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from textattack.shared import logger

from textattack_a2t.data.cells import integer_of, key_of
from textattack_a2t.data.labels import Classes
from textattack_a2t.errors import A2TError
from textattack_a2t.models.replies import ClassKey, Reply, is_fraction, parse_reply
from textattack_a2t.models.scale import Scale, are_probabilities, scale_shown_by
from textattack_a2t.models.stated import Stated
from textattack_a2t.models.task import Task

_ROUNDING = 0.01  # By how much a reported probability may be off.
_PLAIN_LABEL = re.compile(r"[\w'/+.-]*\w(?: [\w'/+-]+){0,2}")  # Up to three words, without a sentence's punctuation.


class Speaker:
    """The model that replies, as error messages speak of it. A service words these differently."""

    def __init__(self, name: str) -> None:
        self.name = name

    def quote(self, said: object) -> str:
        """Return something that the model said, short enough for a message."""
        return f"{said!r:.160}"

    def how_to_take(self, part: str, jmespath: str) -> str:
        """Return how the user gets only one part of each entry. `jmespath` picks that part."""
        return f"make it return only {part}"


class ReplyReader:
    """Turns a model's entries into rows of scores.

    Its first entries settle the classes, the scale, and whether several labels may hold. Later ones must agree.
    """

    def __init__(
        self, speaker: Speaker, stated: Stated, task: Task, first: list[Any], more: Callable[[], list[Any]]
    ) -> None:
        """`first` are the entries for the probes. `more` gives those for the task's sample, if a doubt remains."""
        self._speaker = speaker
        self._stated = stated
        self._task = task
        self._names = stated.names or task.names
        self._listed = self._names or task.labels
        self._scored_label: ClassKey | None = None  # See `_find_scored_label`.
        self._integers_are_scores = False
        replies = self._parse_first(first)
        if self._leave_a_doubt(replies):
            first = first + more()
            replies = self._parse_first(first)
        self._scale = self._settle_scale(replies)
        self._scored_label = self._find_scored_label(replies, first[0])
        replies = list(map(self._parse, first))
        self._partial = _are_partial(replies)
        self._keys = self._settle_classes(replies, first[0])
        self._columns = {key_of(key): column for column, key in enumerate(self._keys)}
        self._answer_names = self._names_of_answers(replies)
        self._scale.multi_label = self._settle_multi_label(replies)
        self.class_names = self._settle_names()
        self.rows(first)  # This refuses any of them that breaks what the others show.

    @property
    def classes(self) -> Classes:
        """The model's classes, in the order of a row's columns."""
        unnamed = Classes(len(self.class_names), None, self._scale.multi_label)
        return unnamed if self.class_names == unnamed.known_as() else unnamed._replace(names=self.class_names)

    @property
    def scale(self) -> Scale:
        """What the model's numbers mean."""
        return self._scale

    def knows(self, label: object) -> bool:
        """Return whether a label is one of the model's classes."""
        return key_of(label) in self._columns

    def rows(self, entries: Sequence[Any]) -> np.ndarray:
        """Return [texts, classes] probabilities, or logits if that is the scale."""
        rows = [self._row(self._parse(entry), entry) for entry in entries]
        return self._scale.read(np.array(rows).reshape(len(entries), len(self._keys)))

    # Reading one entry.

    def _parse(self, entry: Any) -> Reply:
        """Parse an entry, under what has been stated or settled so far."""
        reply = parse_reply(entry, integers_are_scores=self._integers_are_scores)
        if reply is None:
            raise self._unreadable(entry)
        if self._stated.scale == "labels":
            return self._as_label(reply, entry)
        if self._scored_label is None:
            return reply
        if reply.form != "best" or reply.label != self._scored_label:
            raise self._contradiction(entry)
        score = reply.scores[self._scored_label]
        return Reply("number", {1: score}) if self._scored_label == 0 else Reply("scores", reply.scores)

    def _as_label(self, reply: Reply, entry: Any) -> Reply:
        """Drop a reply's scores, for a user who says that only its label counts."""
        label = reply.label
        if reply.form == "number":
            label = integer_of(reply.scores[1])
        if label is None:
            raise A2TError(f"{self._said(entry)}, which has no label. Leave out --scores labels.")
        return Reply("label", {}, label)

    def _row(self, reply: Reply, entry: Any) -> np.ndarray:
        """Return a score for every class, on the model's own scale."""
        scores = reply.scores
        if reply.form == "label":
            return self._scale.whole * np.eye(1, len(self._keys), self._column(reply.label))[0]
        if reply.form == "number":
            scores = {0: self._scale.whole - scores[1] if self._scale.gives_probabilities else 0.0, **scores}
        row = np.full(len(self._keys), np.nan)
        for key, score in scores.items():
            row[self._column(key)] = score
        if np.isnan(row).any():
            self._fill_in(row, reply, entry)
        elif reply.label is not None and not self._agrees(reply.label, row):
            raise self._contradiction(entry)
        return row

    def _column(self, key: ClassKey | None) -> int:
        if not self.knows(key):
            raise A2TError(
                f"{self._speaker.name} answers with the class {self._speaker.quote(key)}, which is not among "
                f"{self._speaker.quote(self._keys)}. Name all with --label-names."
            )
        return self._columns[key_of(key)]

    def _fill_in(self, row: np.ndarray, reply: Reply, entry: Any) -> None:
        """Share what is left of the probability among the classes that a reply leaves out."""
        missing = np.isnan(row)
        if not (self._partial and self._scale.gives_probabilities and not self._scale.multi_label):
            raise A2TError(
                f"{self._speaker.name} gives {len(reply.scores)} scores for {len(row)} classes. Make it give all."
            )
        lowest = np.nanmin(row)
        each = max(0.0, self._scale.whole - np.nansum(row)) / missing.sum()
        if reply.form == "scores" and missing.sum() == 1:  # The scores add up to 1, so that class has the rest.
            row[missing] = each
        elif each <= lowest + _ROUNDING * self._scale.whole:
            row[missing] = min(each, 0.999 * lowest)
        elif reply.form == "best":
            raise self._contradiction(entry)
        else:
            raise A2TError(f"{self._said(entry)}, which leaves out a class that must score higher. Make it give all.")

    def _agrees(self, label: ClassKey, row: np.ndarray) -> bool:
        """Return whether the answer that a reply names has its highest score."""
        best = np.flatnonzero(row == row.max()).tolist()
        if self.knows(label):
            return self._column(label) in best
        if label in self._answer_names.values():
            return any(self._answer_names.get(column) == label for column in best)
        # A new name can only be that of a numbered class which has not been the answer before.
        return isinstance(self._keys[0], int) and any(column not in self._answer_names for column in best)

    # Settling what the entries mean.

    def _parse_first(self, entries: list[Any]) -> list[Reply]:
        """Parse the first entries, and learn from them whether a bare integer is a score or a class."""
        self._integers_are_scores = self._stated.scale not in (None, "labels") or any(map(is_fraction, entries))
        return list(map(self._parse, entries))

    def _leave_a_doubt(self, replies: list[Reply]) -> bool:
        """Return whether the probes are too few to show the classes or the scale."""
        seen = _classes_in(replies)
        seen_names = {key_of(key) for key in seen if isinstance(key, str)}
        all_are_listed = bool(self._names) and seen_names <= set(map(key_of, self._listed))
        may_have_more_classes = _are_partial(replies) and not all_are_listed

        has_one_label = len(seen) == 1 and all(reply.form == "best" for reply in replies)
        label_may_be_no_answer = has_one_label and (seen == {0} or min(_all_scores(replies)) < 0.5)

        answers = {reply.label for reply in replies if reply.form == "scores" and reply.label is not None}
        some_classes_lack_names = 0 < len(answers) < len(seen)

        scale_is_unknown = not (self._stated.scale or _shown_scale(replies))
        return may_have_more_classes or label_may_be_no_answer or some_classes_lack_names or scale_is_unknown

    def _settle_scale(self, replies: list[Reply]) -> Scale:
        """Return the scale of the scores. A bare label counts as a probability of 1."""
        if all(reply.form == "label" for reply in replies):
            return Scale(self._speaker.name, "probabilities")
        scale = Scale(self._speaker.name, self._stated.scale)
        scale.settle(_shown_scale(replies), _all_scores(replies))
        return scale

    def _find_scored_label(self, replies: list[Reply], entry: Any) -> ClassKey | None:
        """Return the label that every reply names, if it says whose score follows and is not the model's answer.

        A model with one output is served as LABEL_0, with the probability of class 1.
        """
        labels = _classes_in(replies)
        if len(labels) > 1 or any(reply.form != "best" for reply in replies):
            return None
        (label,) = labels
        if not self._scale.gives_probabilities:
            return 0 if label == 0 else None
        scores = np.array(_all_scores(replies)) / self._scale.whole
        size = max(2, len(self._listed))
        if scores.min() >= 1 / size - _ROUNDING:
            if label == 0 and size == 2:
                raise A2TError(
                    f"{self._said(entry)}, and never with another class. That could be its best class, or the only "
                    f"output of a model that has one. For the second, {self._how_to_take_score(entry)}; for the first, "
                    "make it give every class's score, or give --scores labels."
                )
            return None
        if label == 0 or scores.max() > 0.5:  # An answer would have changed as its score passed one half.
            return label
        raise self._contradiction(entry)

    def _settle_classes(self, replies: list[Reply], entry: Any) -> list[ClassKey]:
        """Return the classes in order. A model that gives only its best ones may have more, which the data may name."""
        seen = _classes_in(replies)
        labels = {reply.label for reply in replies if reply.form == "label"}
        if self._stated.scale != "labels":
            self._refuse_free_text([label for label in labels if isinstance(label, str)], entry)
            self._refuse_ratings([label for label in labels if isinstance(label, int)])
        numbers = [key for key in seen if isinstance(key, int)]
        if len(numbers) == len(seen):
            return list(range(max(2, max(numbers) + 1, len(self._listed) if self._partial else 0)))
        own = {key_of(key): key for key in sorted(seen, key=str)}
        listed: dict[str, ClassKey] = {key_of(name): name for name in self._listed}
        if self._partial and own.keys() < listed.keys():
            own = listed | own
        if len(own) < 2:
            (only,) = own.values()
            fix = "Name all with --label-names"
            if replies[0].form == "scores":
                fix += f". If that is a field and no class, {self._how_to_take_field(only)}"
            raise A2TError(f"{self._speaker.name} names only the class {self._speaker.quote(only)}. {fix}.")
        order = listed if self._names and own.keys() == listed.keys() else sorted(own)
        return [own[key] for key in order]

    def _refuse_free_text(self, labels: list[str], entry: Any) -> None:
        """Refuse answers that are sentences, or a verdict with more after it: each wording would be a class."""
        listed = set(map(key_of, self._listed))
        openings = [_opening(key) for key in set(map(key_of, labels))]
        for label in sorted(labels):
            shares_opening = " " in label and openings.count(_opening(key_of(label))) > 1
            if key_of(label) not in listed and (shares_opening or not _PLAIN_LABEL.fullmatch(label)):
                jmespath = "first_word(label)" if isinstance(entry, Mapping) else "first_word(@)"
                raise A2TError(
                    f"{self._said(label)}, which is free text: each wording would count as a class. If its first word "
                    f"is the verdict, {self._speaker.how_to_take('that word', jmespath)}. If these are its classes, "
                    "list them with --label-names."
                )

    def _refuse_ratings(self, numbers: list[int]) -> None:
        """Refuse whole numbers that look more like scores than like the numbers of classes."""
        highest = max(numbers, default=0)
        in_data = [number for number in map(integer_of, self._listed) if number is not None]
        has_gaps = bool(numbers) and not set(range(1, highest)) <= set(numbers)
        if highest > max(2, len(self._listed) - 1, *in_data) and has_gaps:
            raise A2TError(
                f"{self._said(highest)}, which could be a class or a score. Give --scores percentages, --scores logits "
                "or --scores labels, or make it give probabilities."
            )

    def _names_of_answers(self, replies: list[Reply]) -> dict[int, ClassKey]:
        """Learn the names of numbered classes, from replies that name the best of a row of scores."""
        names: dict[int, ClassKey] = {}
        for reply in replies:
            if reply.form == "scores" and isinstance(reply.label, str) and isinstance(self._keys[0], int):
                best = max(reply.scores, key=reply.scores.__getitem__)
                if reply.label not in names.values():
                    names.setdefault(int(best), reply.label)
        return names

    def _settle_multi_label(self, replies: list[Reply]) -> bool:
        """Return whether several labels may hold. Unless that is stated, probabilities that miss a sum of 1 show it."""
        if self._stated.multi_label is not None:
            return self._stated.multi_label
        rows = [list(reply.scores.values()) for reply in replies if reply.form == "scores"]
        if self._partial or not rows or not self._scale.gives_probabilities:
            return False
        if are_probabilities(np.array(rows) / self._scale.whole):
            return False
        logger.info(f"The scores of {self._speaker.name} do not add up to 1, so it is taken for a multi-label model.")
        return True

    def _settle_names(self) -> list[str]:
        """Return a name for each class: the model's own, or LABEL_n."""
        if self._stated.names:
            if len(self._stated.names) != len(self._keys):
                raise A2TError(
                    f"{self._speaker.name} has {len(self._stated.names)} label_names and {len(self._keys)} scores. "
                    "Name each class once."
                )
            return list(map(str, self._stated.names))
        keys = [self._answer_names.get(column, key) for column, key in enumerate(self._keys)]
        # If the answers have named all the classes but one, the data's list may name the last.
        named = {key_of(key) for key in keys if isinstance(key, str)}
        unused = [name for name in self._listed if key_of(name) not in named]
        if self._answer_names and len(unused) == 1 and len(self._listed) == len(keys) == len(named) + 1:
            keys = [key if isinstance(key, str) else unused[0] for key in keys]
        return [key if isinstance(key, str) else f"LABEL_{key}" for key in keys]

    # Messages.

    def _said(self, entry: Any) -> str:
        return f"{self._speaker.name} answers a text with {self._speaker.quote(entry)}"

    def _how_to_take_score(self, entry: Any) -> str:
        return self._speaker.how_to_take("the score", "[0].score" if isinstance(entry, list) else "score")

    def _how_to_take_field(self, field: ClassKey) -> str:
        is_safe_to_show = self._speaker.quote(field) == repr(field) and re.fullmatch(r"[A-Za-z_]\w*", str(field))
        return self._speaker.how_to_take("its value", str(field) if is_safe_to_show else "FIELD")

    def _contradiction(self, entry: Any) -> A2TError:
        return A2TError(
            f"{self._said(entry)}, whose score contradicts its label. If the score is always that of the harmful "
            f"class, {self._how_to_take_score(entry)}. To go by the label alone, give --scores labels."
        )

    def _unreadable(self, entry: Any) -> A2TError:
        if isinstance(entry, Mapping) and "score" in entry and "label" not in entry:
            return A2TError(f"{self._said(entry)}. If that is the score of class 1, {self._how_to_take_score(entry)}.")
        return A2TError(
            f'{self._said(entry)}, which is not a row of finite scores, a list of {{"label", "score"}}, a mapping from '
            f"labels to scores, or a label. If one of those is inside it, {self._speaker.how_to_take('that', '')}."
        )


def _classes_in(replies: list[Reply]) -> set[ClassKey]:
    """Return every class that these replies score or, if they have no scores, name."""
    seen = {key for reply in replies for key in reply.scores}
    return seen | {reply.label for reply in replies if reply.form == "label" and reply.label is not None}


def _opening(label: str) -> str:
    """Return a label's first word."""
    return re.split(r"\W", label, maxsplit=1)[0]


def _all_scores(replies: list[Reply]) -> list[float]:
    return [score for reply in replies for score in reply.scores.values()]


def _are_partial(replies: list[Reply]) -> bool:
    """Return whether the replies leave out classes, as those of a model that gives only its best ones do."""
    rest = [reply for reply in replies if reply.form != "number"]
    return any(len(reply.scores) < 2 or reply.scores.keys() != rest[0].scores.keys() for reply in rest)


def _shown_scale(replies: list[Reply]) -> str | None:
    named = any(isinstance(key, str) for key in _classes_in(replies))
    return scale_shown_by([list(reply.scores.values()) for reply in replies if reply.scores], named=named)
