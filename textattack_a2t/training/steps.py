"""Faster versions of the steps that `textattack.Trainer` lets a subclass override."""

from typing import Any

import textattack
import torch

from textattack_a2t.engine.gradients import as_classes
from textattack_a2t.engine.victim import TransformerVictim, is_transformer
from textattack_a2t.training.online import Online


class FastSteps(textattack.Trainer):
    """Transformers run as they do under attack, without needless padding. Other models take the parent's steps."""

    _online: Online | None = None  # Set during the online mode's epochs.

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
        if self._online:
            return self._online.training_step(batch)
        if not is_transformer(model, tokenizer):
            return super().training_step(model, tokenizer, batch)
        texts, targets, adversarial = batch
        outputs, predictions = self._forward(model, tokenizer, texts)
        kind = outputs.dtype if self.task_type == "regression" else torch.long
        losses = self.loss_fct(outputs, targets.to(outputs.device, kind))
        weights = torch.where(adversarial, float(self.training_args.alpha), 1.0).to(losses.device)
        return (losses * weights).mean(), predictions, targets

    def evaluate_step(self, model: Any, tokenizer: Any, batch: Any) -> tuple[torch.Tensor, torch.Tensor]:
        if not is_transformer(model, tokenizer):
            return super().evaluate_step(model, tokenizer, batch)
        texts, targets = batch
        return self._forward(model, tokenizer, texts)[1], targets

    def _forward(self, model: Any, tokenizer: Any, texts: list[Any]) -> tuple[torch.Tensor, torch.Tensor]:
        rows = [(text,) if isinstance(text, str) else tuple(text) for text in texts]
        victim = TransformerVictim(model, tokenizer)
        logits = victim.forward(list(map(victim.clip, rows))).float()
        if self.task_type == "regression":
            return logits[:, 0], logits[:, 0].detach().cpu()
        logits = as_classes(logits)
        return logits, logits.argmax(1).cpu()


def _unpinned(loader: Any) -> Any:
    """A batch is strings and labels, so pinning gains nothing, and without a GPU it warns."""
    loader.pin_memory = False
    return loader
