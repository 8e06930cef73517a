"""The broad mode under transformers' own Trainer."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file, save
from textattack.shared import logger
from transformers.trainer_utils import has_length

from textattack_a2t.assets.synonyms import load_table
from textattack_a2t.attacks.components.evasions import RESPELLINGS
from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks.guards import Cap, InColumns, StopWords
from textattack_a2t.engine.edits import Proposer
from textattack_a2t.engine.edits.synonyms import Synonyms
from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims.transformer import TransformerVictim, is_transformer
from textattack_a2t.errors import A2TError, at_least
from textattack_a2t.plugin.stopwords import ENGLISH
from textattack_a2t.storage import atomic
from textattack_a2t.training import blending
from textattack_a2t.training.broad import KINDS, Broad
from textattack_a2t.training.consistency import stop_dropout

_INPUTS = {"input_ids", "attention_mask", "token_type_ids", "labels"}
_ANCHOR = "before-hardening.safetensors"
_STOP_WORDS = StopWords(frozenset(ENGLISH))


class HardeningTrainer(transformers.Trainer):
    """A `transformers.Trainer` whose later epochs have the objective of `textattack harden`.

    Args:
        num_clean_epochs: Ordinary epochs before those. Give 0 for a model that is already fine-tuned.
        edits: Some of `synonym`, `typo`, `leet`, `split`, `look-alike` and `invisible`.
        synonyms: As for `SynonymSwap`.
        hardened_share: How much of the hardening is kept at the end. More costs clean accuracy, and 1 keeps all.
    """

    def __init__(
        self,
        *args: Any,
        num_clean_epochs: float = 1,
        edits: Sequence[str] = KINDS,
        synonyms: Any = "wordnet",
        hardened_share: float = blending.UNTUNED,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        at_least(0, num_clean_epochs=num_clean_epochs)
        if not 0 < hardened_share <= 1:
            raise A2TError(f"`hardened_share` is {hardened_share}. Give one above 0, and at most 1.")
        kinds = [edits] if isinstance(edits, str) else edits
        if not kinds or not {*kinds} <= {"synonym", *RESPELLINGS}:
            raise A2TError(f"`edits` is {list(kinds)}. Give some of synonym, {', '.join(RESPELLINGS)}.")
        self._words = self.processing_class or getattr(self.data_collator, "tokenizer", None)
        self._check()
        self.args.ddp_broadcast_buffers = False  # A second pass would overwrite what the first has saved.
        if self.args.gradient_checkpointing:  # The reentrant kind gives no gradient at the inputs.
            self.args.gradient_checkpointing_kwargs = {
                **(self.args.gradient_checkpointing_kwargs or {}),
                "use_reentrant": False,
            }
        proposers = [Synonyms(load_table(synonyms)) if kind == "synonym" else RESPELLINGS[kind]() for kind in kinds]
        self._stages = _Stages(self._words, proposers, num_clean_epochs, hardened_share)
        self.add_callback(self._stages)

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        if return_outputs or not (mode := self._stages.mode):
            return super().compute_loss(model, inputs, return_outputs, num_items_in_batch)
        plain = self.accelerator.unwrap_model(model)
        stop_dropout(plain)
        victim = TransformerVictim(plain, self._words)
        victim = victim.through(model) if isinstance(model, torch.nn.parallel.DistributedDataParallel) else victim
        loss, _ = mode.loss(victim, _texts(self._words, inputs), inputs["labels"])
        mode.examples.clear()
        # Where the model could have counted its labels, the Trainer leaves this division to the loss.
        counted = self.model_accepts_loss_kwargs and num_items_in_batch is not None
        return loss / self.current_gradient_accumulation_steps if counted else loss

    def training_step(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> torch.Tensor:
        if inputs.keys() - _INPUTS or "labels" not in inputs:
            raise A2TError(
                f"A batch has {sorted(inputs)}. Hardening needs `labels`, and the tokenizer's outputs alone."
            )
        labels = inputs["labels"]
        several = labels.dim() == 2 and labels.shape[1] > 1
        if (labels % 1 != 0).any() or (labels.is_floating_point() and not several):
            raise A2TError("The labels are scores. Hardening needs a class number, or a 0 or 1 for each label.")
        if several:  # The model would find this out only in a clean step.
            self.model.config.problem_type = "multi_label_classification"
        return super().training_step(model, inputs, *args, **kwargs)

    def _check(self) -> None:
        if not is_transformer(self.model, self._words):
            raise A2TError("Hardening needs a transformers classifier and its tokenizer. Give `processing_class`.")
        if self.is_fsdp_enabled or self.is_deepspeed_enabled:
            raise A2TError("Each process needs the whole model. Leave out FSDP and DeepSpeed.")
        if self.compute_loss_func or self.args.label_smoothing_factor:
            raise A2TError("Hardening has its own loss. Leave out `compute_loss_func` and `label_smoothing_factor`.")
        if self.args.load_best_model_at_end:
            raise A2TError("The best checkpoint is often an unhardened one. Leave out `load_best_model_at_end`.")


class _Stages(transformers.TrainerCallback):
    """Starts the mode after the clean steps, moves the embeddings further in each step, and blends at the end."""

    def __init__(self, tokenizer: Any, proposers: Sequence[Proposer], clean_epochs: float, share: float) -> None:
        self._tokenizer, self._proposers, self._clean_epochs, self._share = tokenizer, proposers, clean_epochs, share
        self._step, self._clean_steps, self._anchor = ExitStack(), 0, blending.Weights()
        self.mode: Broad | None = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        if self._clean_epochs and not has_length(batches := parts["train_dataloader"]):
            raise A2TError("A stream has no epochs. Fine-tune the model first, and give `num_clean_epochs=0`.")
        steps = math.ceil(len(batches) / args.gradient_accumulation_steps) if self._clean_epochs else 0
        self.mode, self._clean_steps = None, round(steps * self._clean_epochs)
        if self._clean_steps >= state.max_steps:
            raise A2TError("Every step would be clean. Train for longer, or lower `num_clean_epochs`.")
        if state.global_step > self._clean_steps and not Path(args.output_dir, _ANCHOR).is_file():
            raise A2TError(f"To go on, {args.output_dir} needs the first run's {_ANCHOR}. Copy it there.")

    def on_step_begin(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        if (done := state.global_step - self._clean_steps) < 0:
            return
        if not self.mode:
            model, file = parts["model"], Path(args.output_dir, _ANCHOR)
            self._anchor = load_file(file) if done else blending.snapshot(model)
            if args.should_save and not done:
                with atomic(file) as saved:
                    saved.write(save(self._anchor))
            self.mode = Broad(
                model, self._tokenizer, self._proposers, _editable, columns=("first", "second"), cap=Cap()
            )
        self._step.enter_context(self.mode.step((done + 1) / (state.max_steps - self._clean_steps), args.learning_rate))

    def on_optimizer_step(self, *_: Any, **__: Any) -> None:
        self._step.close()

    def on_train_end(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        if self.mode:
            blending.blend(parts["model"], self._anchor, None, 0, self._share)
        else:
            logger.warning("No hardening step has run, so these weights are not blended, and may not be hardened.")
        self.mode, self._anchor = None, {}


def _editable(candidate: Candidate) -> set[int]:
    """In a pair, the second text's words."""
    row = candidate.row
    last = InColumns([row.names[len(row.text.columns) - 1]])
    return last.ever(row, _STOP_WORDS.ever(row, set(range(len(row.text.words))) - row.unread))


def _texts(tokenizer: Any, inputs: Any) -> list[Columns]:
    """A Trainer's batch holds only tokens. Those that the tokenizer puts around each text part a pair."""
    around = {*tokenizer("a", "a")["input_ids"]} & {*tokenizer.all_special_ids} - {tokenizer.unk_token_id}
    around.add(tokenizer.pad_token_id)
    rows: list[Columns] = []
    for ids in inputs["input_ids"].tolist():
        runs = [list(run) for marks, run in groupby(ids, around.__contains__) if not marks]
        texts = tokenizer.batch_decode(runs, clean_up_tokenization_spaces=False) or [""]
        rows.append((texts[0], " ".join(texts[1:])) if texts[1:] else (texts[0],))
    return rows
