"""Faster versions of the steps that `textattack.Trainer` lets a subclass override."""

import math
import random
from collections.abc import Iterable
from typing import Any

import textattack
import torch
from textattack.shared import logger

from textattack_a2t.data.labels import classes_of
from textattack_a2t.engine.victims import transformer
from textattack_a2t.engine.victims.gradients import as_classes
from textattack_a2t.engine.victims.transformer import TransformerVictim, is_transformer
from textattack_a2t.training.consistency import Consistency
from textattack_a2t.training.rows import with_plain_labels
from textattack_a2t.training.state import FIRST_REVISION, REVISION

_TRIED_ROWS = 256


class FastSteps(textattack.Trainer):
    """Transformers run as they do under attack, without needless padding. Other models take the parent's steps."""

    _mode: Consistency | None = None  # Set during the epochs of a mode that runs no search.
    _revision = REVISION

    @property
    def _multi_label(self) -> bool:
        own_loss = self.task_type == "classification" and self._revision > FIRST_REVISION
        return own_loss and is_multi_label(self.model_wrapper)

    def get_optimizer_and_scheduler(self, model: Any, num_training_steps: int) -> tuple[Any, Any]:
        optimizer, scheduler = super().get_optimizer_and_scheduler(model, num_training_steps)
        if all(p.device.type in ("cpu", "cuda") and p.dtype == torch.float32 for p in model.parameters()):
            for group in optimizer.param_groups:
                group["fused"] = True
        return optimizer, scheduler

    def get_train_dataloader(self, dataset: Any, adv_dataset: Any, batch_size: int) -> Any:
        return _unpinned(super().get_train_dataloader(dataset, adv_dataset, batch_size))

    def get_eval_dataloader(self, dataset: Any, batch_size: int) -> Any:
        return _unpinned(super().get_eval_dataloader(dataset, batch_size))

    def training_step(self, model: Any, tokenizer: Any, batch: Any) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The mean over the batch of each row's loss, an adversarial row's weighted by α."""
        if self._mode:
            return self._mode.training_step(batch)
        if not is_transformer(model, tokenizer):
            return super().training_step(model, tokenizer, batch)
        texts, targets, adversarial = batch
        outputs, predictions = self._forward(model, tokenizer, texts)
        losses = self._losses(outputs, targets.to(outputs.device))
        weights = torch.where(adversarial, float(self.training_args.alpha), 1.0).to(losses.device)
        return (losses * weights).mean(), predictions, targets

    def evaluate_step(self, model: Any, tokenizer: Any, batch: Any) -> tuple[torch.Tensor, torch.Tensor]:
        if not is_transformer(model, tokenizer):
            return super().evaluate_step(model, tokenizer, batch)
        texts, targets = batch
        return self._forward(model, tokenizer, texts)[1], targets

    def evaluate(self) -> float:
        """For a multi-label model, the share of rows whose whole set of labels is right."""
        if self.task_type == "regression" or not self.eval_dataset:
            if math.isnan(score := super().evaluate()):
                logger.warning("The correlation is undefined: every evaluation row has one prediction, or one target.")
            return score
        dataset, model, tokenizer = self.eval_dataset, self.model_wrapper.model.eval(), self.model_wrapper.tokenizer
        if self._multi_label:
            dataset = with_plain_labels("evaluation", dataset, classes_of(self.model_wrapper).size, multi_label=True)
        spread = torch.cuda.device_count() if isinstance(model, torch.nn.DataParallel) else 1
        batches = self.get_eval_dataloader(dataset, self.training_args.per_device_eval_batch_size * spread)
        score = _accuracy("evaluation rows", (self.evaluate_step(model, tokenizer, batch) for batch in batches))
        logger.info(f"Eval accuracy: {score:.2%}")
        return score

    def _try_training_rows(self) -> None:
        """With no evaluation set, this is what shows a model that has fallen to one answer."""
        dataset, model, tokenizer = self.train_dataset, self.model_wrapper.model.eval(), self.model_wrapper.tokenizer
        callable_by_us = is_transformer(model, tokenizer) or type(self).training_step is FastSteps.training_step
        if self.task_type == "classification" and callable_by_us:
            rows = [dataset[i] for i in random.Random(0).sample(range(len(dataset)), min(len(dataset), _TRIED_ROWS))]
            batches = FastSteps.get_eval_dataloader(self, rows, self.training_args.per_device_eval_batch_size)
            _accuracy("training rows tried", (FastSteps.evaluate_step(self, model, tokenizer, b) for b in batches))

    def _losses(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        if not self._multi_label:
            return self.loss_fct(outputs, targets.to(outputs.dtype if self.task_type == "regression" else torch.long))
        own = not isinstance(self.loss_fct, torch.nn.CrossEntropyLoss)  # A user may have set one, to weigh the labels.
        loss = self.loss_fct if own else torch.nn.BCEWithLogitsLoss(reduction="none")
        return loss(outputs, targets.to(outputs.dtype)).reshape(len(outputs), -1).mean(1)

    def _forward(self, model: Any, tokenizer: Any, texts: list[Any]) -> tuple[torch.Tensor, torch.Tensor]:
        rows = [(text,) if isinstance(text, str) else tuple(text) for text in texts]
        victim = TransformerVictim(model, tokenizer)
        logits = victim.forward(list(map(victim.clip, rows))).float()
        if self.task_type == "regression":
            return logits[:, 0], logits[:, 0].detach().cpu()
        if self._multi_label:
            return logits, (logits > 0).long().cpu()
        logits = as_classes(logits)
        return logits, logits.argmax(1).cpu()


def is_multi_label(wrapper: Any) -> bool:
    return transformer.is_multi_label(getattr(wrapper.model, "config", None))


@torch.no_grad()
def _accuracy(name: str, steps: Iterable[tuple[torch.Tensor, torch.Tensor]]) -> float:
    answers, targets = (torch.cat(parts).cpu() for parts in zip(*steps, strict=True))
    if (answers == answers[0]).all() and not (targets == targets[0]).all():
        logger.warning(
            f"The model gives one answer to all {len(targets)} {name}, so its accuracy, clean or under attack, is "
            "only that answer's share. Try more epochs, another --learning-rate or a lower --consistency-weight."
        )
    return (answers == targets).reshape(len(targets), -1).all(1).sum().item() / len(targets)


def _unpinned(loader: Any) -> Any:
    """A batch is strings and labels, so pinning gains nothing, and without a GPU it warns."""
    loader.pin_memory = False
    return loader
