"""Make tests/frozen/: the files that a release stores, and the results that it reaches.

    python -m scripts.freeze_release --renew a2t-turbo a2t-evasion:pad harden
        Record today's results for these recipes, single cases of a recipe, or cases of trained.json. Do this only
        after you have changed a result on purpose.

    python -m scripts.freeze_release --store
        Make the archive and the golden results of release 0.2.0. The package must be that release's (5e4f5a5).
        Start from this for the next release. An archive is never made again with later code.

This script as it stood at 5e4f5a5 made the archive of release 0.1.0.
"""

import argparse
import json
import os
import random
import shutil
import signal
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

ASSETS = "--assets portable --synonyms synonyms.json --sentence-encoder models/encoder --pos-tagger portable"
LIMITED = f"{ASSETS} --min-similarity 0.9"
# The tiny masked LM knows no English, so the usual bars would let no swap through.
FLUENT = (
    "--assets portable --synonyms synonyms.json --sentence-encoder models/encoder --masked-lm models/masked "
    "--min-acceptance 0 --min-similarity 0"
)
EVADE = "--evade harmful"
FILTER = "--model-from-huggingface models/filter --dataset-from-file data/train.jsonl"
SINGLE = "--model-from-huggingface models/two --dataset-from-file data/single.jsonl"
PAIRS = "--model-from-huggingface models/pairs --dataset-from-file data/pairs.jsonl"
LONG = "--model-from-huggingface models/long --dataset-from-file data/long.jsonl"
REVIEWS = "--model-from-huggingface models/trained --dataset-from-file data/reviews.jsonl"

# For each recipe, the flags of each case.
GOLDEN_ATTACKS = {
    "a2t-evasion": {
        "default": SINGLE,
        "evade": f"{FILTER} {EVADE} --false-positive-rate 0.2",
        "four-kinds": f"{PAIRS} --edits typo leet split invisible",
        "typo": f"{SINGLE} --edits typo",
        "look-alike": f"{SINGLE} --edits look-alike",
        "leet": f"{SINGLE} --edits leet",
        "split": f"{SINGLE} --edits split",
        "invisible": f"{SINGLE} --edits invisible",
        "synonym-and-typo": f"{SINGLE} --edits synonym typo {LIMITED}",
        "pad": f"{FILTER} {EVADE} --edits pad",
    },
    "a2t-fluent": {"single": f"{SINGLE} {FLUENT}", "trained": f"{REVIEWS} {FLUENT}"},
    "a2t-black-box": {
        "single": f"{SINGLE} {LIMITED}",
        "pairs": f"{PAIRS} {LIMITED}",
        "long": f"{LONG} {LIMITED}",
        "evade": f"{FILTER} {EVADE} {LIMITED}",
    },
}

ROWS = "--dataset-from-file data/train.jsonl --eval-dataset-from-file data/single.jsonl"
SCHEDULE = "--num-epochs 2 --learning-rate 1e-4 --per-device-train-batch-size 8"
HARDEN = f"harden {ROWS} {SCHEDULE} {LIMITED} -n 6"
BROAD = (
    f"train --model models/filter {ROWS} {SCHEDULE} --attack a2t {LIMITED} --adversarial-mode broad "
    "--num-clean-epochs 0 --save-last"
)
GOLDEN_TRAINING = {
    "broad": BROAD,
    "harden": f"{HARDEN} --model-from-huggingface models/filter --attacks a2t",
    "harden-evade": f"{HARDEN} --model-from-huggingface models/filter --attacks a2t {EVADE}",
    "HardeningTrainer": "HardeningTrainer",
}

GATE = "--dataset-from-file data/train.jsonl -n 8 --aopc-rows 0 --judge none"
# Each command writes to the folder of its name.
STORED_TRAINING = {
    "broad": BROAD,
    "harden-fine-tuning": f"{HARDEN} --model-from-huggingface models/bare --attacks a2t --learning-rate 3e-3",
    "harden-hardening": f"{HARDEN} --model-from-huggingface models/filter --masked-lm models/masked {EVADE}",
    "harden-report": f"{HARDEN} --model-from-huggingface models/filter --attacks a2t a2t-evasion",
}
STORED_REPORTS = {
    "gate": f"robustness --models released=models/filter {GATE} --attacks a2t-evasion",
    "evade-report": f"robustness --models first=models/filter second=models/other-filter {GATE} {LIMITED} {EVADE} "
    "--false-positive-rate 0.2 --attacks a2t evasion",
}
STORED_ATTACKS = {
    "evade-attack": f"--recipe a2t-evasion {FILTER} {EVADE} --false-positive-rate 0.2",
    "fluent-attack": f"--recipe a2t-fluent {SINGLE} {FLUENT}",
    "black-box-attack": f"--recipe a2t-black-box {FILTER} {EVADE} {LIMITED} --edits synonym leet",
}
SERVICE = (
    f"attack --recipe a2t-black-box --dataset-from-file data/service.jsonl --label-names harmless harmful {EVADE} "
    "--edits leet -n -1 --texts-per-request 8 --concurrent-requests 1 --disable-stdout"
)


class Killed(BaseException):
    """Ends a run as a kill would. Nothing catches it, so nothing is saved on the way out."""


def kill() -> None:
    """End the run at once."""
    raise Killed


def ctrl_c() -> None:
    """Interrupt the run as a user would."""
    os.kill(os.getpid(), signal.SIGINT)


TRAINING_STEP = "training.updates.Updater.update"
FINISHED_ROW = "evaluation.store.Journal.add"
ATTACKED_ROW = "bridge.attacker._LookAhead.attack"
# Where each run is cut off, and how: after this share of the calls that a whole run makes to a method of the release.
CUTS = {
    "broad": (TRAINING_STEP, 0.7, ctrl_c),
    "harden-fine-tuning": (TRAINING_STEP, 0.35, ctrl_c),
    "harden-hardening": (TRAINING_STEP, 0.7, ctrl_c),
    "harden-report": (FINISHED_ROW, 0.7, kill),
    "evade-report": (FINISHED_ROW, 0.7, kill),
    "evade-attack": (ATTACKED_ROW, 0.7, ctrl_c),
    "fluent-attack": (ATTACKED_ROW, 0.7, ctrl_c),
    "black-box-attack": (ATTACKED_ROW, 0.7, ctrl_c),
}


@contextmanager
def counting(target: str, call: int = 0, event: Callable[[], None] = kill) -> Iterator[list[None]]:
    """Yield a list that grows with each call of the method `target`. Just before call number `call`, run `event`."""
    module, class_name, method = f"textattack_a2t.{target}".rsplit(".", 2)
    owner = getattr(import_module(module), class_name)
    original = getattr(owner, method)
    calls: list[None] = []

    def counted(*args: Any, **options: Any) -> Any:
        calls.append(None)
        if len(calls) == call:
            event()
        return original(*args, **options)

    with mock.patch.object(owner, method, counted):
        yield calls


def add_noise(folder: Path, size: float) -> None:
    """Multiply each weight under a folder by a random factor near 1."""
    import torch
    from safetensors.torch import load_file, save_file

    torch.manual_seed(random.Random(str(folder)).getrandbits(32))
    for file in sorted(folder.rglob("*.safetensors")):
        noisy = {name: weights * (1 + size * torch.randn_like(weights)) for name, weights in load_file(file).items()}
        save_file(noisy, file, {"format": "pt"})


def write_jsonl(path: Path, lines: list[dict[str, Any]]) -> None:
    """Write one JSON object a line."""
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")


def make_inputs(stored: ModuleType) -> None:
    """Make two filters with named classes, a bare encoder, and rows for the service, from the first archive."""
    import transformers

    for source, name in (("two", "filter"), ("other", "other-filter")):
        config = shutil.copytree(Path("models", source), Path("models", name)) / "config.json"
        names = {"id2label": {0: "harmless", 1: "harmful"}, "label2id": {"harmless": 0, "harmful": 1}}
        config.write_text(json.dumps({**stored.read_json(config), **names}, indent=1))
    transformers.AutoModel.from_pretrained("models/two").save_pretrained("models/bare")
    transformers.AutoTokenizer.from_pretrained("models/two").save_pretrained("models/bare")
    texts = [row["text"] for row in stored.read_jsonl("data/reviews.jsonl") if row["label"] == 0]
    write_jsonl(Path("data/service.jsonl"), [{"text": text, "label": "harmful"} for text in texts])


def store_commands(stored: ModuleType) -> None:
    """Store each run under finished/ as it ends when left alone, and under its own name as it was cut off."""
    commands = {name: f"{command} --output-dir {name}" for name, command in (STORED_TRAINING | STORED_REPORTS).items()}
    for name, flags in STORED_ATTACKS.items():
        commands[name] = (
            f"attack {flags} -n 10 --disable-stdout --checkpoint-interval 4 --checkpoint-dir {name} "
            f"--log-to-jsonl {name}/log.jsonl"
        )
    for name, command in commands.items():
        target, share, event = CUTS.get(name, (FINISHED_ROW, None, kill))
        with counting(target) as whole:
            stored.run(command)
        Path(name).rename(f"finished/{name}")
        if share:
            last = round(share * len(whole))
            with counting(target, last, event) as calls, suppress(Killed, SystemExit):
                stored.run(command)
            assert len(calls) == last, f"{name} was not cut off"
    Path("commands-0.2.0.json").write_text(json.dumps({**commands, "service": SERVICE}, indent=1))


def store_trainer(stored: ModuleType) -> None:
    """Store a `HardeningTrainer`'s folder as it stands after the first of two hardening epochs."""
    stored.hardening_trainer("trainer").train()
    shutil.rmtree("trainer/checkpoint-5")
    shutil.rmtree("trainer/checkpoint-15")


def store_service(stored: ModuleType) -> None:
    """Store the answers of a service that failed half-way, and the texts that it had answered by then."""
    folder = Path("service")
    folder.mkdir()
    with stored.service() as whole:
        stored.run(SERVICE, "--model-from-url", whole.url, "--log-to-jsonl", "whole.jsonl")
    rows = stored.read_jsonl("whole.jsonl")[1:]  # The header names the port.
    write_jsonl(folder / "rows.jsonl", rows)
    Path("whole.jsonl").unlink()
    with stored.service(answers=len(whole.bodies) // 2) as failing, suppress(SystemExit):
        stored.run(SERVICE, "--model-from-url", failing.url)
    stored.answers_file(failing.url).rename(folder / "answers.jsonl")
    (folder / "answered.json").write_text(json.dumps([text for body in failing.answered for text in body["inputs"]]))


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Take the owner and the time off an archive's member."""
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def store(stored: ModuleType) -> None:
    """Make the archive, with only the files that the first archive lacks."""
    stored.unpack(".", ["0.1.0"])
    earlier = set(Path().rglob("*"))
    make_inputs(stored)
    store_commands(stored)
    store_trainer(stored)
    store_service(stored)
    new = [path for path in Path().rglob("*") if path.is_file() and path not in earlier and path.parts[0] != "cache"]
    for path in new:
        if os.getcwd().encode() in path.read_bytes():
            print(f"{path} names this machine's folder. Take that out before you commit the archive.")
    with tarfile.open(stored.ARCHIVES["0.2.0"], "w:xz") as archive:
        for path in sorted(new):
            archive.add(path, filter=anonymous)


def attack_rows(stored: ModuleType, command: str) -> list[dict[str, Any]]:
    """Run an attack, and return what is pinned of each row."""
    stored.run(command, "--log-to-jsonl", "golden.jsonl")
    lines = stored.read_jsonl("golden.jsonl")[1:]
    return [{key: line[key] for key in ("index", "outcome", "queries", "swaps")} for line in lines]


def golden_attack(stored: ModuleType, case: str, command: str) -> list[dict[str, Any]]:
    """Return a case's lines: its command, then each row whose result survives rounding noise in the weights."""
    for copy in (Path("noisy1"), Path("noisy2")):
        if not copy.exists():
            add_noise(shutil.copytree(Path("models"), copy), 3e-6)
    runs = [attack_rows(stored, command.replace("models/", f"{home}/")) for home in ("models", "noisy1", "noisy2")]
    steady = [row for row, *others in zip(*runs, strict=True) if others == [row, row]]
    return [{"case": case, "command": command}, *({"case": case, **row} for row in steady)]


def renew_attack(stored: ModuleType, recipe: str, only_case: str) -> None:
    """Record the results of a recipe's cases again, or of one case if it is named."""
    file = stored.FROZEN / f"{recipe}.jsonl"
    old = stored.read_jsonl(file) if file.exists() else []
    commands = {line["case"]: line["command"] for line in old if "command" in line}
    for case, flags in GOLDEN_ATTACKS.get(recipe, {}).items():
        commands[case] = f"attack --recipe {recipe} {flags} -n 10 --disable-stdout"
    if not commands or (only_case and only_case not in commands):
        raise SystemExit(f"There are no such golden results. The cases of {recipe} are: {', '.join(commands)}.")
    lines = []
    for case, command in commands.items():
        if only_case in ("", case):
            lines += golden_attack(stored, case, command)
        else:
            lines += [line for line in old if line["case"] == case]
    write_jsonl(file, lines)


def renew_training(stored: ModuleType, case: str) -> None:
    """Record the answers of the model that a case trains."""
    cases = stored.read_json(stored.TRAINED) if stored.TRAINED.exists() else {}
    command = GOLDEN_TRAINING[case]
    margins = stored.margins(stored.train(command))
    shutil.rmtree("new")
    cases[case] = {"command": command, "margins": [round(margin, 7) for margin in margins.tolist()]}
    stored.TRAINED.write_text(json.dumps(cases, indent=1) + "\n")


def main() -> None:
    """Do what the flags ask, in a temporary folder with a cache of its own."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--renew", nargs="+", metavar="NAME", help="A recipe, RECIPE:CASE, or a case of trained.json.")
    what.add_argument("--store", action="store_true", help="Make release 0.2.0's archive and golden results.")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        Path(home, "cache").mkdir()
        Path(home, "cache/post_install_check_3").touch()  # Or TextAttack would go to download NLTK's data.
        os.environ.update(TA_CACHE_DIR=f"{home}/cache", HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1")
        stored = import_module("tests.frozen.stored")  # The libraries read the variables when they are imported.
        os.chdir(home)
        if args.store:
            store(stored)
        else:
            stored.unpack(".")
        for name in args.renew or [*GOLDEN_ATTACKS, *GOLDEN_TRAINING]:
            if name in GOLDEN_TRAINING:
                renew_training(stored, name)
            else:
                recipe, _, case = name.partition(":")
                renew_attack(stored, recipe, case)


if __name__ == "__main__":
    main()
