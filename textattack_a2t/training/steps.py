"""Faster versions of the steps that `textattack.Trainer` lets a subclass override."""

import math
import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import textattack
import torch
from textattack.shared import logger

from textattack_a2t.data.labels import classes_of
from textattack_a2t.engine.runtime.logits import as_classes
from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims.transformer import TransformerVictim, is_transformer
from textattack_a2t.training.objective import Objective
from textattack_a2t.training.rows import with_plain_labels

_TRIED_ROWS = 256  # Of the training rows, where there are no evaluation rows.


class FastSteps(textattack.Trainer):
    """Runs transformers as they run under attack, with no needless padding. Other models take the parent's steps."""

    objective: Objective | None = None  # The loss during the epochs of the online and broad modes.
    _victims: dict[torch.nn.Module, TransformerVictim] | None = None  # While `keeping_victims` lasts.

    @property
    def is_multi_label(self) -> bool:
        """Whether any number of the model's labels may hold for a text."""
        return self.task_type == "classification" and classes_of(self.model_wrapper).multi_label

    @property
    def metric_name(self) -> str:
        """What `evaluate` measures: `accuracy`, or for a regression `pearson_correlation`."""
        return self._metric_name

    @contextmanager
    def keeping_victims(self) -> Iterator[None]:
        """Let `victim` build one victim for each model during the block, in which no model may change its layers."""
        outer = self._victims
        self._victims = {} if outer is None else outer
        try:
            yield
        finally:
            self._victims = outer

    def victim(self, model: torch.nn.Module | None = None, tokenizer: Any = None) -> TransformerVictim:
        """Return what runs a transformers model in batches. By default the model and tokenizer are the trainer's."""
        model = self.model_wrapper.model if model is None else model
        tokenizer = self.model_wrapper.tokenizer if tokenizer is None else tokenizer
        kept = {} if self._victims is None else self._victims
        if model not in kept or kept[model].tokenizer is not tokenizer:
            kept[model] = TransformerVictim(model, tokenizer)
        return kept[model]

    def get_optimizer_and_scheduler(self, model: Any, num_training_steps: int) -> tuple[Any, Any]:
        """Return TextAttack's optimizer and schedule, with fused updates where the weights allow them."""
        optimizer, scheduler = super().get_optimizer_and_scheduler(model, num_training_steps)
        if all(p.device.type in ("cpu", "cuda") and p.dtype == torch.float32 for p in model.parameters()):
            for group in optimizer.param_groups:
                group["fused"] = True
        return optimizer, scheduler

    def get_train_dataloader(self, dataset: Any, adv_dataset: Any, batch_size: int) -> Any:
        """Return TextAttack's loader of the clean and adversarial rows."""
        return _unpinned(super().get_train_dataloader(dataset, adv_dataset, batch_size))

    def get_eval_dataloader(self, dataset: Any, batch_size: int) -> Any:
        """Return TextAttack's loader of the evaluation rows."""
        return _unpinned(super().get_eval_dataloader(dataset, batch_size))

    def training_step(self, model: Any, tokenizer: Any, batch: Any) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return a batch's loss, predictions and targets.

        In the paper's mode the loss is the mean of the rows' losses, with an adversarial row's weighted by α.
        """
        if self.objective:
            loss, logits = self.objective.loss(_as_columns(batch[0]), batch[1])
            return loss, self._predictions(logits), batch[1]
        if not is_transformer(model, tokenizer):
            return super().training_step(model, tokenizer, batch)
        texts, targets, adversarial = batch
        outputs = self._outputs(model, tokenizer, texts)
        losses = self._losses(outputs, targets.to(outputs.device))
        weights = torch.where(adversarial, float(self.training_args.alpha), 1.0).to(losses.device)
        return (losses * weights).mean(), self._predictions(outputs), targets

    def evaluate_step(self, model: Any, tokenizer: Any, batch: Any) -> tuple[torch.Tensor, torch.Tensor]:
        """Return a batch's predictions and targets."""
        if not is_transformer(model, tokenizer):
            return super().evaluate_step(model, tokenizer, batch)
        texts, targets = batch
        return self._predictions(self._outputs(model, tokenizer, texts)), targets

    def evaluate(self) -> float:
        """Return the evaluation rows' accuracy or correlation. A multi-label row is right if all its labels are."""
        if self.task_type == "regression" or not self.eval_dataset:
            with self.keeping_victims():
                score = super().evaluate()
            if math.isnan(score):
                logger.warning("The correlation is undefined: every evaluation row has one prediction, or one target.")
            return score
        model = self.model_wrapper.model.eval()
        dataset = self.eval_dataset
        if self.is_multi_label:
            dataset = with_plain_labels("evaluation", dataset, classes_of(self.model_wrapper).size, multi_label=True)
        devices = torch.cuda.device_count() if isinstance(model, torch.nn.DataParallel) else 1
        batches = self.get_eval_dataloader(dataset, self.training_args.per_device_eval_batch_size * devices)
        with self.keeping_victims():
            steps = (self.evaluate_step(model, self.model_wrapper.tokenizer, batch) for batch in batches)
            return _accuracy("evaluation rows", steps)

    def check_training_answers(self) -> None:
        """Warn if the model gives one answer to a sample of the training rows. Evaluation rows would show that too."""
        model = self.model_wrapper.model.eval()
        tokenizer = self.model_wrapper.tokenizer
        we_can_call_it = is_transformer(model, tokenizer) or type(self).training_step is FastSteps.training_step
        if self.task_type != "classification" or not we_can_call_it:
            return
        count = len(self.train_dataset)
        rows = [self.train_dataset[index] for index in random.Random(0).sample(range(count), min(count, _TRIED_ROWS))]
        batches = FastSteps.get_eval_dataloader(self, rows, self.training_args.per_device_eval_batch_size)
        _accuracy("training rows tried", (FastSteps.evaluate_step(self, model, tokenizer, batch) for batch in batches))

    def _outputs(self, model: Any, tokenizer: Any, texts: list[Any]) -> torch.Tensor:
        """Return [rows, classes] of logits, or for a regression [rows] of predictions, in the model's present mode."""
        victim = self.victim(model, tokenizer)
        logits = victim.forward([victim.clip(row) for row in _as_columns(texts)]).float()
        return logits[:, 0] if self.task_type == "regression" else as_classes(logits)

    def _predictions(self, outputs: torch.Tensor) -> torch.Tensor:
        if self.task_type == "regression":
            return outputs.detach().cpu()
        if self.is_multi_label:
            return (outputs > 0).long().cpu()
        return outputs.argmax(1).cpu()

    def _losses(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """Return each row's loss. For a multi-label model that is the mean of its labels' binary cross-entropies."""
        if self.task_type == "regression":
            return self.loss_fct(outputs, targets.to(outputs.dtype))
        if not self.is_multi_label:
            return self.loss_fct(outputs, targets.long())
        loss = self.loss_fct  # A user may have set another, to weigh the labels.
        if isinstance(loss, torch.nn.CrossEntropyLoss):
            loss = torch.nn.BCEWithLogitsLoss(reduction="none")
        return loss(outputs, targets.to(outputs.dtype)).reshape(len(outputs), -1).mean(1)


def _as_columns(texts: Iterable[Any]) -> list[Columns]:
    """Return a batch's texts as tuples. TextAttack's loaders give a single text as a string."""
    return [(text,) if isinstance(text, str) else tuple(text) for text in texts]


@torch.no_grad()
def _accuracy(name: str, steps: Iterable[tuple[torch.Tensor, torch.Tensor]]) -> float:
    """Return the accuracy of some batches' answers and targets, and warn if all the answers are the same."""
    answers, targets = (torch.cat(parts).cpu() for parts in zip(*steps, strict=True))
    if (answers == answers[0]).all() and not (targets == targets[0]).all():
        logger.warning(
            f"The model gives one answer to all {len(targets)} {name}, so its accuracy, clean or under attack, is "
            "only that answer's share. If that lasts to the end, try more epochs or another --learning-rate. In the "
            "online and broad modes, a lower --consistency-weight may help too."
        )
    return (answers == targets).reshape(len(targets), -1).all(1).sum().item() / len(targets)


def _unpinned(loader: Any) -> Any:
    """Turn a loader's pinned memory off. A batch is strings and labels, and without a GPU pinning warns."""
    loader.pin_memory = False
    return loader
