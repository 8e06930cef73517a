"""The broad mode under transformers' own Trainer."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file, save
from textattack.shared import logger
from transformers.trainer_utils import has_length

from textattack_a2t.assets.synonyms import load_table
from textattack_a2t.comparison.rule import ALLOWANCE
from textattack_a2t.engine.candidates import Candidate, plain_label
from textattack_a2t.engine.checks.guards import Cap, InColumns, StopWords
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.edits import Proposer
from textattack_a2t.engine.edits.kinds import RESPELLINGS
from textattack_a2t.engine.edits.synonyms import Synonyms
from textattack_a2t.engine.runtime.tokenizing import call_tokenizer
from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims.transformer import TransformerVictim, is_transformer
from textattack_a2t.errors import A2TError, at_least
from textattack_a2t.plugin.stopwords import ENGLISH
from textattack_a2t.storage import atomic
from textattack_a2t.training import blending
from textattack_a2t.training.broad import KINDS, BroadEditor
from textattack_a2t.training.objective import Example, Objective, Preset, stop_dropout

_INPUTS = {"input_ids", "attention_mask", "token_type_ids", "labels"}
_OTHER_LABEL_KEYS = {"label", "label_ids"}  # A collator renames these to `labels`.
_ANCHOR = "before-hardening.safetensors"
_STOP_WORDS = StopWords(frozenset(ENGLISH))
_SAMPLED_ROWS = 4000  # Of a data set, to weigh the classes and to blend on.


class HardeningTrainer(transformers.Trainer):
    """A `transformers.Trainer` whose later epochs have the objective of `textattack harden`.

    At the end, the model is averaged with the weights that it had before those epochs, and its scores are calibrated.

    Args:
        num_clean_epochs: Ordinary epochs before those. Give 0 for a model that is already fine-tuned.
        edits: The kinds of edit to train on: `synonym`, and any kind of misspelling, such as `typo`.
        synonyms: As for `SynonymSwap`.
        hardened_share: The share of the trained weights in that average. With an `eval_dataset`, it is lowered as far
            as `max_clean_cost` asks.
        max_clean_cost: The points of accuracy, or of the rarer class's recall, that may be lost on `eval_dataset`.
    """

    def __init__(
        self,
        *args: Any,
        num_clean_epochs: float = 1,
        edits: Sequence[str] = KINDS,
        synonyms: Any = "wordnet",
        hardened_share: float = blending.UNTUNED_SHARE,
        max_clean_cost: float = ALLOWANCE,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        at_least(0, num_clean_epochs=num_clean_epochs, max_clean_cost=max_clean_cost)
        if not 0 < hardened_share <= 1:
            raise A2TError(f"`hardened_share` is {hardened_share}. Give one above 0, and at most 1.")
        self._share = hardened_share
        self._allowance = max_clean_cost
        self._proposers = _proposers(edits, synonyms)
        self._tokenizer = self.processing_class or getattr(self.data_collator, "tokenizer", None)
        self._refuse_other_settings()
        self.args.ddp_broadcast_buffers = False  # A second pass would overwrite what the first has saved.
        if self.args.gradient_checkpointing:  # The reentrant kind gives no gradient at the inputs.
            given = self.args.gradient_checkpointing_kwargs or {}
            self.args.gradient_checkpointing_kwargs = {**given, "use_reentrant": False}
        self._stages = _Stages(num_clean_epochs, self._objective, self._blend)
        self.add_callback(self._stages)

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Return the broad mode's loss in a hardening step, and the model's own in a clean step or in evaluation."""
        objective = self._stages.objective
        if return_outputs or not objective:
            return super().compute_loss(model, inputs, return_outputs, num_items_in_batch)
        stop_dropout(objective.victim.model)
        loss, _ = objective.loss(texts_of(self._tokenizer, inputs["input_ids"].tolist()), inputs["labels"])
        objective.examples.clear()
        # Where the model could have counted its labels, the Trainer leaves this division to the loss.
        counted = self.model_accepts_loss_kwargs and num_items_in_batch is not None
        return loss / self.current_gradient_accumulation_steps if counted else loss

    def training_step(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> torch.Tensor:
        """Take transformers' step, on a batch that hardening can use."""
        self._check_batch(inputs)
        return super().training_step(model, inputs, *args, **kwargs)

    def _check_batch(self, inputs: Any) -> None:
        """Refuse other inputs than tokens and classes. Sets of labels make the model a multi-label one."""
        if inputs.keys() - _INPUTS or "labels" not in inputs:
            raise A2TError(
                f"A batch has {sorted(inputs)}. Hardening needs `labels`, and the tokenizer's outputs alone."
            )
        labels = inputs["labels"]
        multi_label = labels.dim() == 2 and labels.shape[1] > 1
        if (labels % 1 != 0).any() or (labels.is_floating_point() and not multi_label):
            raise A2TError("The labels are scores. Hardening needs a class number, or a 0 or 1 for each label.")
        if multi_label:  # The model would find this out only in a clean step.
            self.model.config.problem_type = "multi_label_classification"

    def _refuse_other_settings(self) -> None:
        if not is_transformer(self.model, self._tokenizer):
            raise A2TError("Hardening needs a transformers classifier and its tokenizer. Give `processing_class`.")
        if self.is_fsdp_enabled or self.is_deepspeed_enabled:
            raise A2TError("Each process needs the whole model. Leave out FSDP and DeepSpeed.")
        if self.args.n_gpu > 1:
            raise A2TError(
                f"One process sees {self.args.n_gpu} GPUs, and hardening would put all their rows on the first. "
                "Start it with `accelerate launch` or `torchrun`, or set CUDA_VISIBLE_DEVICES to one."
            )
        if self.compute_loss_func or self.args.label_smoothing_factor:
            raise A2TError("Hardening has its own loss. Leave out `compute_loss_func` and `label_smoothing_factor`.")
        if self.args.load_best_model_at_end:
            raise A2TError("The best checkpoint is often an unhardened one. Leave out `load_best_model_at_end`.")

    def _objective(self, anchor: blending.Weights) -> Objective:
        """Return the broad mode's objective for the model, which began from the weights in `anchor`."""
        labels = [label for _, label in self._sample(self.train_dataset)]
        victim = TransformerVictim(self.model, self._tokenizer)
        original = blending.original_of(victim, anchor)
        if isinstance(self.model_wrapped, torch.nn.parallel.DistributedDataParallel):
            victim = victim.through(self.model_wrapped)
        editor = BroadEditor(victim, self._proposers, _editable, columns=("first", "second"), cap=Cap())
        return Objective(victim, editor, Preset.broad(), labels, original=original)

    def _blend(self, anchor: blending.Weights) -> None:
        """Average the model with `anchor`, within the clean cost if there are evaluation rows, and calibrate it."""
        datasets = self.eval_dataset.values() if isinstance(self.eval_dataset, dict) else [self.eval_dataset]
        evaluation = [row for dataset in datasets if dataset is not None for row in self._sample(dataset)]
        rows, unseen = blending.rows_for_budget(self._sample(self.train_dataset), evaluation)
        victim = TransformerVictim(self.model, self._tokenizer)
        budget = blending.Budget(rows, unseen, Decision(victim.multi_label), self._allowance)
        blending.blend(victim, anchor, budget, [self._share, *(low for low in blending.SHARES if low < self._share)])

    def _sample(self, dataset: Any) -> list[Example]:
        """Return the texts and labels of rows that are spread evenly over a data set, or of a stream's first rows."""
        if has_length(dataset) and not isinstance(dataset, torch.utils.data.IterableDataset):
            stride = math.ceil(len(dataset) / _SAMPLED_ROWS)
            items = [dataset[index] for index in range(0, len(dataset), stride)]
        else:
            items = list(islice(dataset, _SAMPLED_ROWS))
        if "input_ids" in items[0]:  # The Trainer drops the columns that the model does not take.
            items = [{key: item[key] for key in item.keys() & (_INPUTS | _OTHER_LABEL_KEYS)} for item in items]
        batch = self.data_collator(items)
        self._check_batch(batch)
        labels = batch["labels"].long().squeeze(-1) if batch["labels"].dim() == 2 else batch["labels"]
        return list(zip(texts_of(self._tokenizer, batch["input_ids"].tolist()), plain_label(labels), strict=True))


class _Stages(transformers.TrainerCallback):
    """Starts the objective after the clean steps, goes round each of its steps, and blends at the end."""

    def __init__(
        self,
        clean_epochs: float,
        make_objective: Callable[[blending.Weights], Objective],
        blend: Callable[[blending.Weights], None],
    ) -> None:
        self.objective: Objective | None = None
        self.clean_steps = 0
        self._clean_epochs = clean_epochs
        self._make_objective = make_objective
        self._blend = blend
        self._anchor: blending.Weights = {}
        self._step = ExitStack()

    def on_train_begin(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        """Count the clean steps, and refuse a run that could not harden or could not blend."""
        self.objective = None
        self.clean_steps = 0
        if self._clean_epochs:
            if not has_length(parts["train_dataloader"]):
                raise A2TError("A stream has no epochs. Fine-tune the model first, and give `num_clean_epochs=0`.")
            steps_an_epoch = math.ceil(len(parts["train_dataloader"]) / args.gradient_accumulation_steps)
            self.clean_steps = round(steps_an_epoch * self._clean_epochs)
        if self.clean_steps >= state.max_steps:
            raise A2TError("Every step would be clean. Train for longer, or lower `num_clean_epochs`.")
        if state.global_step > self.clean_steps and not Path(args.output_dir, _ANCHOR).is_file():
            raise A2TError(f"To go on, {args.output_dir} needs the first run's {_ANCHOR}. Copy it there.")

    def on_step_begin(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        """Enter the objective's step. Before the first, save the weights to blend with; on resuming, load them."""
        done = state.global_step - self.clean_steps
        if done < 0:
            return
        if not self.objective:
            file = Path(args.output_dir, _ANCHOR)
            self._anchor = load_file(file) if done else blending.snapshot(parts["model"])
            if args.should_save and not done:
                with atomic(file) as saved:
                    saved.write(save(self._anchor))
            self.objective = self._make_objective(self._anchor)
        progress = (done + 1) / (state.max_steps - self.clean_steps)
        self._step.enter_context(self.objective.step(progress, args.learning_rate))

    def on_optimizer_step(self, *_: Any, **__: Any) -> None:
        """Leave the objective's step."""
        self._step.close()

    def on_train_end(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        """Blend the weights, if any hardening step has run."""
        if self.objective:
            self.objective = None
            self._blend(self._anchor)
        else:
            logger.warning("No hardening step has run, so these weights are not blended, and may not be hardened.")
        self._anchor = {}


def texts_of(tokenizer: Any, input_ids: list[list[int]]) -> list[Columns]:
    """Decode a batch, which holds only tokens. A pair is parted at the tokens that the tokenizer puts around a text."""
    around = set(call_tokenizer(tokenizer, "a", "a")["input_ids"]) & set(tokenizer.all_special_ids)
    around.discard(tokenizer.unk_token_id)
    around.add(tokenizer.pad_token_id)
    rows: list[Columns] = []
    for ids in input_ids:
        runs = [list(run) for is_around, run in groupby(ids, around.__contains__) if not is_around]
        first, *others = tokenizer.batch_decode(runs, clean_up_tokenization_spaces=False) or [""]
        rows.append((first, " ".join(others)) if others else (first,))
    return rows


def _proposers(edits: Sequence[str], synonyms: Any) -> list[Proposer]:
    kinds = [edits] if isinstance(edits, str) else list(edits)
    if not kinds or not set(kinds) <= {"synonym", *RESPELLINGS}:
        raise A2TError(f"`edits` is {kinds}. Give some of synonym, {', '.join(RESPELLINGS)}.")
    return [Synonyms(load_table(synonyms)) if kind == "synonym" else RESPELLINGS[kind]() for kind in kinds]


def _editable(candidate: Candidate) -> set[int]:
    """Return the words that may be edited: those of the row's last text that the model reads, less stop words."""
    row = candidate.row
    last_text = InColumns([row.names[len(row.text.columns) - 1]])
    read = set(range(len(row.text.words))) - row.unread
    return last_text.ever(row, _STOP_WORDS.ever(row, read))
