"""What a run needs in order to go on, and the check that it is still the same run."""

import json
import pickle
import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import textattack
import torch

from textattack_a2t.bridge import fingerprints
from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.errors import A2TError, brief, spelled, writing
from textattack_a2t.escapes import visible
from textattack_a2t.storage import atomic, hash_of

FORMAT, VERSION = "textattack-a2t/training-state", 1
# A run ends by the rules that it began with. Under the first, the earliest of tied epochs is the best, a hub's test
# split stands in for validation, evaluation columns go by position, and every classifier has the softmax loss.
FIRST_REVISION, REVISION = 1, 2
_ROUND = r"round-\d+-\d+\.json"
_WORK = rf"(state|start|best)\.pt|{_ROUND}"
# The arguments that decide the weights. Others, such as those of logging, may change when a run goes on.
_SETTINGS = (
    *("num_epochs", "num_clean_epochs", "attack_epoch_interval", "early_stopping_epochs", "learning_rate"),
    *("num_warmup_steps", "weight_decay", "per_device_train_batch_size", "gradient_accumulation_steps"),
    *("random_seed", "parallel", "load_best_model_at_end", "alpha", "num_train_adv_examples", "query_budget_train"),
    *("adversarial_mode", "consistency_weight", "metric_for_best_model", "num_robust_eval_examples"),
    *("mixed_precision", "lora_rank", "max_clean_cost"),
)


@dataclass
class Epoch:
    number: int = 1
    steps: int = 0
    generated: bool = False
    outcomes: dict[str, int] = field(default_factory=dict)
    sums: list[float] = field(default_factory=list)  # As `updates.Sums`.
    generation_seconds: float = 0.0
    training_seconds: float = 0.0


@dataclass
class Progress:
    epoch: Epoch = field(default_factory=Epoch)
    global_step: int = 0
    examples: list[Any] = field(default_factory=list)  # (columns, label)
    metrics: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int = 0
    best_score: float | None = None
    improved_epoch: int = 0  # The first with that score.


def revision_of(args: Any) -> int:
    header = Saved(Path(args.output_dir)).header() if args.resume else None
    return header.get("revision", FIRST_REVISION) if header else REVISION


def identity_of(trainer: textattack.Trainer, args: Any, processes: int) -> dict[str, Any]:
    """Each entry under the name by which a difference in it is reported."""
    wrapper, attack = trainer.model_wrapper, trainer.attack
    identity = {spelled(name): getattr(args, name) for name in _SETTINGS}
    identity["--gamma"] = identity.pop("--num-train-adv-examples")
    identity.update({"--task-type": trainer.task_type, "the number of processes": processes})
    identity.update(getattr(args, "hardening", {}))
    identity["the number of GPUs"] = torch.cuda.device_count() if args.parallel else None
    identity["the model"] = getattr(wrapper.model, "name_or_path", type(wrapper.model).__name__)
    identity["--model-max-length"] = getattr(wrapper.tokenizer, "model_max_length", None)
    shapes = ((name, list(weight.shape)) for name, weight in wrapper.model.named_parameters())
    hashes = {"the model's layers": hash_of(shapes)}
    hashes["the frozen weights"] = str(fingerprints.of_weights(_frozen(wrapper.model, bool(args.lora_rank))))
    for name, dataset in (("training", trainer.train_dataset), ("evaluation", trainer.eval_dataset)):
        hashes[f"the {name} data"] = fingerprints.of_dataset(dataset) if dataset else "none"
    if attack:
        assets = {
            spelled(part): asset for part, asset in assets_of(attack).items() if part not in ("preset", "synonyms")
        }
        identity.update(assets)
        hashes["the synonyms or stop words"] = fingerprints.of_word_lists(attack)
        hashes["the weights of the attack's models"] = hash_of(fingerprints.of_models(attack))
    hashes["the attack or its limits"] = hash_of([fingerprints.described(attack)]) if attack else "none"
    return json.loads(json.dumps({**identity, **{name: digest[:12] for name, digest in hashes.items()}}, default=str))


def check_agreement(identities: list[dict[str, Any]]) -> None:
    """Processes refer to rows by their place, and each holds its own copy of everything."""
    if differing := [name for name in identities[0] if any(own.get(name) != identities[0][name] for own in identities)]:
        raise A2TError(
            f"The processes differ in {', '.join(differing)}. Give each the same files and --assets, and seed any "
            "shuffling of the data."
        )


def _frozen(model: Any, lora: bool) -> torch.nn.Module:
    """The weights that a saved state leaves out."""
    body = f"{model.base_model_prefix}." if lora else None
    weights = model.named_parameters()
    return torch.nn.ParameterList(
        w for name, w in weights if not w.requires_grad or (body and name.startswith(body) and ".pooler." not in name)
    )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, EOFError, ValueError, pickle.UnpicklingError, zipfile.BadZipFile) as error:
        raise A2TError(f"Cannot read {path}: {brief(error)}. Start again with --overwrite.") from error


class Saved:
    """The `state` folder of a run. Each of its files appears whole or not at all."""

    def __init__(self, run: Path) -> None:
        self._run, self._folder = run, run / "state"

    def header(self) -> dict[str, Any] | None:
        path = self._folder / "run.json"
        if not path.is_file():
            return None
        try:
            header = json.loads(path.read_bytes())
            known = (header["format"], header["version"]) == (FORMAT, VERSION)
        except (ValueError, KeyError, TypeError) as error:
            raise A2TError(f"Cannot read {path}: {brief(error)}. Start again with --overwrite.") from error
        if not known or header.get("revision", FIRST_REVISION) > REVISION:
            raise A2TError(f"{path} is from a later version. Upgrade textattack-a2t to go on with it.")
        return header

    def files(self, names: str = rf"run\.json|{_WORK}") -> list[Path]:
        """By their exact names, since the folder may hold a user's files too."""
        return [path for path in sorted(self._folder.glob("*")) if re.fullmatch(names, path.name)]

    def has_work(self) -> bool:
        return bool(self.files(rf"state\.pt|{_ROUND}"))

    def changes(self, identity: dict[str, Any]) -> list[str]:
        """An entry that the identity has gained since the run began is no change."""
        before = (self.header() or {}).get("identity", {})
        return [
            f"{name} (was {was}, now {identity.get(name)})" for name, was in before.items() if was != identity.get(name)
        ]

    def check(self, identity: dict[str, Any]) -> None:
        if changes := self.changes(identity):
            raise A2TError(
                f"The run in {self._run} differs from this one in {visible(', '.join(changes))}. "
                "Resume it as it was started, or choose another --output-dir."
            )

    def start(self, identity: dict[str, Any], revision: int) -> None:
        self.tidy()
        header = {"format": FORMAT, "version": VERSION, "revision": revision, "identity": identity, "finished": False}
        self._write_json("run.json", header)

    def finish(self) -> None:
        self._write_json("run.json", {**(self.header() or {}), "finished": True})
        for path in self.files(_WORK):
            path.unlink()

    def forget_rounds(self) -> None:
        for path in self.files(_ROUND):
            path.unlink()

    def tidy(self) -> None:
        """Remove what a kill left of a file that was being written."""
        for path in self.files(r"\.partial-\w{8}"):
            shutil.rmtree(path, ignore_errors=True)

    def save(self, name: str, content: dict[str, Any]) -> None:
        with writing(self._folder, "--output-dir"), atomic(self._folder / f"{name}.pt") as file:
            try:
                torch.save({"format": FORMAT, "version": VERSION, **content}, file)
            except RuntimeError as error:  # This is how torch reports a full disk.
                raise OSError(brief(error)) from error

    def verify(self, name: str) -> None:
        """torch writes a checksum for each tensor, and reads none of them."""
        if (path := self._folder / f"{name}.pt").is_file():
            with _reading(path), zipfile.ZipFile(path) as archive:
                if archive.testzip():
                    raise OSError("it is damaged, as its checksums show")

    def load(self, name: str) -> dict[str, Any] | None:
        self.verify(name)
        with _reading(path := self._folder / f"{name}.pt"):
            return torch.load(path, map_location="cpu", weights_only=True) if path.is_file() else None

    def save_round(self, epoch: int, number: int, content: dict[str, Any]) -> None:
        self._write_json(f"round-{epoch}-{number}.json", content)

    def load_round(self, epoch: int, number: int) -> dict[str, Any] | None:
        path = self._folder / f"round-{epoch}-{number}.json"
        try:
            return json.loads(path.read_bytes())
        except (OSError, ValueError):
            return None

    def _write_json(self, name: str, content: Any) -> None:
        with writing(self._folder, "--output-dir"), atomic(self._folder / name) as file:
            file.write(json.dumps(content).encode())
