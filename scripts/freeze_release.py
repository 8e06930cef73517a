"""Make tests/frozen/: what release 0.1.0 stored, and the results that it reached.

In a checkout of ca5cd1d:  PYTHONPATH=. python PATH/TO/scripts/freeze_release.py
After a search was improved on purpose, in today's checkout:  python -m scripts.freeze_release --renew a2t-turbo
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
from itertools import count
from pathlib import Path
from typing import Any
from unittest import mock

FROZEN = Path(__file__).resolve().parents[1] / "tests" / "frozen"
RECIPES = ("a2t", "a2t-mlm", "a2t-turbo", "a2t-strong")
ASSETS = "--assets portable --synonyms synonyms.json --sentence-encoder models/encoder --pos-tagger portable"
LIMITED = f"{ASSETS} --min-similarity 0.9"
GOLDEN = {  # Model, data, flags.
    "single": ("two", "single", ""),
    "trained": ("trained", "reviews", ""),
    "pairs": ("pairs", "pairs", ""),
    "both-columns": ("pairs", "pairs", "--attack-columns premise hypothesis"),
    "three-classes": ("three", "three", ""),
    "small-budget": ("two", "single", "--query-budget 6"),
    "strict": ("two", "single", "--strict --min-similarity 0.95"),
    "long": ("long", "long", ""),
    "past-the-window": ("two", "past", ""),
}
TRAIN = (
    f"train --model models/two --dataset-from-file data/train.jsonl --attack a2t {LIMITED} --num-epochs 3 "
    "--learning-rate 1e-4 --per-device-train-batch-size 8 --save-last"
)
HELD_OUT = "--eval-dataset-from-file data/single.jsonl"
COMMANDS = {  # Each writes to the folder of its name.
    "mid-generation": f"{TRAIN} --gamma 0.4 {HELD_OUT} --output-dir mid-generation",
    "mid-epoch": f"{TRAIN} --gamma 0.4 --load-best-model-at-end --output-dir mid-epoch",
    "online": f"{TRAIN} --adversarial-mode online {HELD_OUT} --output-dir online",
    "lora": f"{TRAIN} --gamma 0.4 --lora-rank 2 --output-dir lora",
    "attack": "attack --recipe a2t --model-from-huggingface models/two --dataset-from-file data/single.jsonl "
    f"{LIMITED} -n 12 --shuffle --checkpoint-interval 5 --checkpoint-dir attack --log-to-csv attack/log.csv "
    "--log-to-txt attack/log.txt --log-to-jsonl attack/log.jsonl --log-summary-to-json attack/summary.json",
    "report": "robustness --models first=models/two second=models/other --dataset-from-file data/single.jsonl "
    f"{LIMITED} --attacks pwws a2t -n 8 --query-budget 200 --aopc-rows 1 --judge nli:models/nli --output-dir report",
    "audit": "audit-constraint --scorers encoder:models/encoder nli:models/nli --pairs-from-file mine=data/pairs.jsonl "
    f"--dataset-from-file data/single.jsonl --model models/two --attack-rows 6 {ASSETS} --output-dir audit",
}


class Killed(BaseException):
    """Nothing catches it, and so nothing is saved on the way out."""


def kill() -> None:
    raise Killed


def ctrl_c() -> None:
    os.kill(os.getpid(), signal.SIGINT)


CUTS = {  # Before which call of which method, and how.
    "mid-generation": ("training.generation.Generator._round", 2, kill),
    "mid-epoch": ("training.updates.Updater.update", 14, ctrl_c),
    "online": ("training.updates.Updater.update", 7, ctrl_c),
    "lora": ("training.updates.Updater.update", 7, ctrl_c),
    "attack": ("components.attacker._LookAhead.attack", 8, ctrl_c),
    "report": ("evaluation.store.Journal.add", 24, kill),
}


def run(command: str) -> None:
    from textattack.commands.textattack_cli import main

    with mock.patch("sys.argv", ["textattack", *command.split()]):
        main()


@contextmanager
def cut_off(target: str, call: int, event: Callable[[], None]) -> Iterator[None]:
    module, owner, method = f"textattack_a2t.{target}".rsplit(".", 2)
    cls = getattr(import_module(module), owner)
    original, calls = getattr(cls, method), count(1)

    def counted(*args: Any, **options: Any) -> Any:
        if next(calls) == call:
            event()
        return original(*args, **options)

    with mock.patch.object(cls, method, counted), suppress(Killed, SystemExit):
        yield
    assert next(calls) == call + 1, f"{target} was not cut off"


def add_noise(folder: Path, share: float) -> None:
    import torch
    from safetensors.torch import load_file, save_file

    torch.manual_seed(random.Random(str(folder)).getrandbits(32))
    for file in sorted(folder.rglob("*.safetensors")):
        noisy = {name: w * (1 + share * torch.randn_like(w)) for name, w in load_file(file).items()}
        save_file(noisy, file, {"format": "pt"})


def make_inputs() -> None:
    """Most victims are untrained: every word moves them, so that no two candidates tie."""
    import torch
    import transformers

    tiny, draw = import_module("tests.tiny"), random.Random(0)

    def text(least: int, most: int) -> str:
        words = [*tiny.GOOD, *tiny.BAD]
        clauses = [f"the {draw.choice(tiny.NOUNS)} was {draw.choice(words)}" for _ in range(draw.randint(least, most))]
        return (
            "".join(c + draw.choice([" and ", ", ", " and not "]) for c in clauses[1:]).capitalize() + clauses[0] + "."
        )

    def save(name: str, model: Any, tokenizer: Any) -> None:
        model.save_pretrained(f"models/{name}")
        tokenizer.save_pretrained(f"models/{name}")

    def victim(name: str, data: dict[str, list[dict[str, str]]], window: int = tiny.LENGTH, **options: Any) -> None:
        # Which units a dropout draws depends on the processor.
        options.update(hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0, max_position_embeddings=window)
        model, _ = tiny.untrained("bert", **options)
        tokenizer = tiny.wordpiece(window)
        for place, (file, rows) in enumerate(data.items()):
            columns = [[row[column] for row in rows] for column in rows[0]]
            inputs = tokenizer(*columns, padding=True, truncation=True, return_tensors="pt")
            if not place:  # Puts the boundary among the rows.
                model.classifier.bias.data -= model(**inputs).logits.mean(0).detach()
            labels = model(**inputs).logits.argmax(1).tolist()
            labels[1] = int(not labels[1])  # One row to skip.
            tiny.write_jsonl(f"data/{file}.jsonl", [{**r, "label": n} for r, n in zip(rows, labels, strict=True)])
        save(name, model, tokenizer)

    def texts(rows: int, least: int, most: int) -> list[dict[str, str]]:
        return [{"text": text(least, most)} for _ in range(rows)]

    Path("data").mkdir()
    Path("synonyms.json").write_text(json.dumps(tiny.SYNONYMS))
    Path("vectors.txt").write_text("good 1 0 0\nfine 0.95 0.1 0\ndecent 0.85 0.5 0\nbad 0 0 1\n")
    tiny.write_jsonl("data/reviews.jsonl", [{"text": t, "label": label} for t, label in tiny.reviews(12)])
    save("trained", *tiny._trained_victim([*tiny.GOOD, "odd"], [*tiny.BAD, "fine", "decent"]))
    tiny.SIZE.update(hidden_size=16, intermediate_size=32)
    odd = [{"text": "The ending was a cast."}, {"text": "A GOOD film; the café's Music was dull!"}]
    victim("two", {"train": texts(40, 1, 4), "single": texts(14, 1, 6) + odd, "past": texts(5, 16, 20)})
    add_noise(shutil.copytree(Path("models/two"), Path("models/other")), 0.02)
    victim("three", {"three": texts(12, 1, 5)}, num_labels=3)
    victim("pairs", {"pairs": [{"premise": text(1, 3), "hypothesis": text(1, 3)} for _ in range(12)]})
    victim("long", {"long": texts(6, 14, 24)}, window=256)
    save("nli", *tiny.untrained("bert", id2label={0: "contradiction", 1: "entailment", 2: "neutral"}))
    save("masked", *tiny.untrained("bert", transformers.AutoModelForMaskedLM, max_position_embeddings=512))
    save("base", *tiny.untrained("bert", transformers.AutoModel, initializer_range=0.05))
    torch.manual_seed(0)
    tiny._save_encoder("models/base", "models/encoder")
    shutil.rmtree("models/base")


def make_stored() -> None:
    """Each run as it was cut off, and under finished/ as it ended."""
    import textattack_a2t as a2t

    Path("finished").mkdir()
    for name, command in COMMANDS.items():
        if name in CUTS:
            with cut_off(*CUTS[name]):
                run(command)
            shutil.copytree(name, "cut")
        if name == "attack":  # Its resumed text log repeats rows, so the unbroken run is the reference.
            shutil.rmtree(name)
        run(f"{command} --resume" if command.startswith("train") else command)
        Path(name).rename(f"finished/{name}")
        if name in CUTS:
            Path("cut").rename(name)
    Path("commands.json").write_text(json.dumps(COMMANDS, indent=1))
    rows = a2t.augment(a2t.load_dataset("data/single.jsonl"), "ssmba", gamma=0.5, masked_lm="models/masked")
    Path("finished/augmented.json").write_text(json.dumps([rows[index] for index in range(len(rows))]))
    a2t.SynonymSwap("vectors.txt")  # Caches its table.


def golden_rows(command: str) -> list[dict[str, Any]]:
    run(f"{command} --log-to-jsonl golden.jsonl")
    _, *lines = map(json.loads, Path("golden.jsonl").read_text().splitlines())
    return [{key: line[key] for key in ("index", "outcome", "queries", "swaps")} for line in lines]


def make_golden(recipes: list[str]) -> None:
    """A row is left out if noise of a few roundings in the weights changes its result."""
    for copy in ("noisy1", "noisy2"):
        add_noise(shutil.copytree(Path("models"), Path(copy)), 3e-6)
    for recipe in recipes:
        lines = []
        for case, (model, data, flags) in GOLDEN.items():
            command = (
                f"attack --recipe {recipe} --model-from-huggingface models/{model} -n -1 --disable-stdout "
                f"--dataset-from-file data/{data}.jsonl {LIMITED} {flags}"
            ).strip() + " --masked-lm models/masked" * (recipe == "a2t-mlm")
            runs = [golden_rows(command.replace("models/", f"{home}/")) for home in ("models", "noisy1", "noisy2")]
            lines.append({"case": case, "command": command})
            lines += [{"case": case, **row} for row, *others in zip(*runs, strict=True) if others == [row, row]]
        (FROZEN / f"{recipe}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renew", nargs="+", choices=RECIPES, help="Only these recipes' golden results.")
    renew = parser.parse_args().renew
    with tempfile.TemporaryDirectory() as home:
        Path(home, "cache").mkdir()
        Path(home, "cache/post_install_check_3").touch()  # Or TextAttack would go to download NLTK's data.
        os.environ.update(TA_CACHE_DIR=f"{home}/cache", HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1")
        import_module("textattack_a2t")
        os.chdir(home)
        if renew:
            shutil.unpack_archive(FROZEN / "stored.tar.xz", filter="data")
        else:
            make_inputs()
            make_stored()
            shutil.rmtree("cache/matplotlib", ignore_errors=True)
            with tarfile.open(FROZEN / "stored.tar.xz", "w:xz") as archive:
                archive.add(".", filter=anonymous)
        make_golden(renew or list(RECIPES))


if __name__ == "__main__":
    main()
