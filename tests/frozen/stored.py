"""Unpack what earlier releases stored, and run the commands that made it.

The tests and scripts/freeze_release.py share this module. It uses only the command line and the public API, so it
works with a release's code as well as with today's.
"""

import hashlib
import json
import math
import shutil
from pathlib import Path
from unittest import mock

import torch
import transformers
from textattack.commands.textattack_cli import main

import textattack_a2t
from tests.models.service import on_inputs, serving

FROZEN = Path(__file__).parent
# The second archive adds to the first, whose models and data it uses.
ARCHIVES = {"0.1.0": FROZEN / "stored.tar.xz", "0.2.0": FROZEN / "stored-0.2.0.tar.xz"}
TRAINED = FROZEN / "trained.json"
RESULT = ("index", "outcome", "label", "original", "perturbed", "swaps", "queries", "perturbed_output")


def unpack(folder, releases=tuple(ARCHIVES)):
    for release in releases:
        shutil.unpack_archive(ARCHIVES[release], folder, filter="data")


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines() if line]


def run(command, *flags):
    """Run `textattack COMMAND` in this process."""
    with mock.patch("sys.argv", ["textattack", *command.split(), *map(str, flags)]):
        main()


def rerun(name, *flags):
    """Run again the command that wrote the stored folder of this name."""
    commands = {}
    for file in Path().glob("commands*.json"):
        commands.update(read_json(file))
    run(commands[name], *flags)


def hardening_trainer(folder):
    """Return a trainer with one clean epoch and two hardening ones, of five steps each, as the docs build it."""
    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained("models/filter")
    model = transformers.AutoModelForSequenceClassification.from_pretrained("models/filter")
    rows = [{**tokenizer(row["text"]), "label": row["label"]} for row in read_jsonl("data/train.jsonl")]
    args = transformers.TrainingArguments(
        folder,
        num_train_epochs=3,
        learning_rate=1e-4,
        save_strategy="epoch",
        logging_dir="logs",  # The default holds the machine's name.
        report_to=[],
        use_cpu=True,
        disable_tqdm=True,
    )
    return textattack_a2t.HardeningTrainer(
        model, args, train_dataset=rows, processing_class=tokenizer, num_clean_epochs=1, synonyms="synonyms.json"
    )


def train(command):
    """Run a case of trained.json, and return the folder of the model that it saved."""
    if command == "HardeningTrainer":
        trainer = hardening_trainer("new")
        trainer.train()
        trainer.save_model("new/best_model")
    else:
        run(command, "--output-dir", "new")
    return "new/best_model"


def margins(folder):
    """Return how far a saved model prefers class 1 on each test row, which stands in for its weights."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    texts = [row["text"] for row in read_jsonl("data/single.jsonl")]
    with torch.no_grad():
        logits = model(**tokenizer(texts, padding=True, truncation=True, return_tensors="pt")).logits
    return logits[:, 1] - logits[:, 0]


def service_scores(text):
    """Score a text as a filter would that counts a few words. The length keeps two texts from tying."""
    found = sum(word in ("bad", "awful", "dull") for word in text.lower().replace(".", " ").replace(",", " ").split())
    harmful = 1 - 0.8 * 0.5**found - len(text) / 10_000
    return [{"label": "harmless", "score": 1 - harmful}, {"label": "harmful", "score": harmful}]


def service(answers=math.inf):
    """Serve `service_scores` on a free loopback port. It refuses every request after it has given `answers`."""
    scores = on_inputs(lambda texts: [service_scores(text) for text in texts])
    return serving(scores, lambda number: (401, "{}") if number > answers else None)


def answers_file(url):
    """Return the file in which release 0.2.0 keeps the answers of our service at this URL.

    The name is a hash that covers the port, so a test moves the stored file here. The script that stores the file
    checks this name against the release's own.
    """
    named = ["textattack-a2t/answers", 1, url, None, None, {0: "harmless", 1: "harmful"}]
    lines = "".join(json.dumps(value, sort_keys=True) + "\n" for value in named)
    return Path("cache/a2t/answers", hashlib.sha256(lines.encode()).hexdigest() + ".jsonl")
