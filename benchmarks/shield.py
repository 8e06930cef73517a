"""What a shield gains under attack, what each of its steps adds, and what it costs on harmless rows.

python -m benchmarks.shield MODEL --data FOLDER/offensive --evade LABEL --hatecheck FOLDER/hatecheck/test.jsonl.gz
python -m benchmarks.shield MODEL --data FOLDER/banking77

The shield is built on training rows and calibrated on validation rows, unless --shield names one. Every figure is from
test rows. A filter's threshold is set, for each form of it, to flag 5% of the harmless test rows.
"""

import argparse
import gzip
import json
import random
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import textattack_a2t
from textattack_a2t.data.labels import class_number
from textattack_a2t.engine.decision import Decision, limit_at, sigmoid
from textattack_a2t.models.loading import load_model
from textattack_a2t.models.model import Model
from textattack_a2t.options.serving import ModelOptions
from textattack_a2t.shield.building import draft_shield, finish_shield, write_shield
from textattack_a2t.shield.calibration import HeldOut, with_settings
from textattack_a2t.shield.scoring import Scorer
from textattack_a2t.shield.standalone import Shield

FALSE_POSITIVE_RATE = 0.05
WARMING_ROWS = 2000  # A shield builds each of its tables when a text first needs it.
LONG_WORDS = range(80, 201)
SPELLING = ["typo", "leet", "split"]
THREATS: dict[str, dict[str, Any]] = {
    "a2t-evasion": {"recipe": "a2t-evasion"},
    "spelling": {"recipe": "a2t-evasion", "edits": SPELLING},
    "black-box": {"recipe": "a2t-black-box", "edits": SPELLING},
    "any-letter": {"recipe": "a2t-evasion", "edits": ["any-letter"]},
    "whole-text": {"recipe": "a2t-evasion", "edits": ["whole-text"]},
    "added-words": {"recipe": "a2t-evasion", "edits": ["pad-words"]},
    "overflow": {"recipe": "a2t-evasion", "edits": ["pad-overflow"]},
}
FORMS = ("alone", "fold", "mend", "suspect", "shield")

Row = dict[str, Any]


def read_rows(path: Path) -> list[Row]:
    """Read gzipped JSON Lines, in a seeded order."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    return random.Random(0).sample(rows, len(rows))


def texts_of(rows: Sequence[Row], label: object = None) -> list[str]:
    """Return the texts of all rows, or of those with one label."""
    return [row["text"] for row in rows if label is None or row["label"] == label]


def say(**figures: object) -> None:
    """Print a line of results."""
    print(json.dumps(figures, default=float), flush=True)


def number_of(label: str | int, model: Model) -> int:
    """Return the model's number for a row's label."""
    return label if isinstance(label, int) else class_number(model.classes, label)


def built_shield(model: Model, scorer: Scorer, args: argparse.Namespace) -> Shield:
    """Make a shield as `harden --no-training` does."""
    train = read_rows(args.data / "train.jsonl.gz")
    validation_file = args.data / "validation.jsonl.gz"
    held = (read_rows(validation_file) if validation_file.exists() else train[::-1])[: args.validation_rows]
    decision = scorer.decision
    if decision.evaded:
        limit = limit_at(scorer.odds_of_harm(texts_of(held, 0)), FALSE_POSITIVE_RATE)
        decision = Decision(decision.multi_label, limit, decision.evaded)
    draft = draft_shield(scorer.probabilities, decision, texts_of(train[:6000]))
    held_out = HeldOut(texts_of(held), [number_of(row["label"], model) for row in held])
    return finish_shield(draft, scorer.probabilities, decision, held_out, args.max_clean_cost)


def forms_of(shield: Shield) -> dict[str, Shield | None]:
    """Return the model alone, and behind one more step of the shield each time."""
    return {
        "alone": None,
        "fold": with_settings(shield, reach="nothing", pieces=[]),
        "mend": with_settings(shield, suspects=False, pieces=[]),
        "suspect": with_settings(shield, pieces=[]),
        "shield": shield,
    }


def logits_behind(form: Shield | None, scorer: Scorer, texts: Sequence[str]) -> np.ndarray:
    """Return the model's logits behind one form of the shield."""
    predict = form.protect(scorer.probabilities, 10**6) if form else scorer.probabilities
    return scorer.logits(predict(texts))


def measure_costs(shield: Shield, model: Model, texts: list[str], earlier: list[str]) -> None:
    """Print the time that mending takes after the `earlier` texts, and how much more the model has to read."""
    fresh = Shield(shield.data)
    for text in earlier:
        fresh.mend(text)
    milliseconds = []
    for text in texts:
        started = time.process_time()
        fresh.mend(text)
        milliseconds.append(1000 * (time.process_time() - started))
    say(mean_milliseconds_to_mend=np.mean(milliseconds), median=np.median(milliseconds))
    views = [view for text in texts for view in shield.views(text)]
    size = (lambda text: len(model.wrapper.tokenizer(text)["input_ids"])) if model.can_train else len
    say(read=sum(map(size, views)) / sum(map(size, texts)))


def measure_hatecheck(form: Shield | None, scorer: Scorer, decision: Decision, args: argparse.Namespace) -> Row:
    """Return the recall on people's misspellings and on their originals, and the false positives on the rest."""
    rows = read_rows(args.hatecheck)
    by_id = {row["id"]: row for row in rows}
    misspelt = [row for row in rows if row["kind"].startswith("spell_")][: args.hatecheck_rows]
    parts = {
        "originals": [by_id[row["variant_of"]]["text"] for row in misspelt],
        "misspelt": texts_of(misspelt),
        "non_hateful": texts_of(rows, 0)[: args.hatecheck_rows],
    }
    return {name: np.mean(decision.answers(logits_behind(form, scorer, texts))) for name, texts in parts.items()}


def attack(form: Shield | None, model: Model, rows: list[Row], args: argparse.Namespace, **goal: Any) -> Row:
    """Return the share of the rows that are still answered rightly under each threat, and under all of them."""
    standing = {}
    with tempfile.TemporaryDirectory() as folder:
        if form:
            write_shield(form, Path(folder))
        for threat in args.threats:
            found = textattack_a2t.attack(
                model,
                texts_of(rows),
                [row["label"] for row in rows],
                shield=folder if form else None,
                max_characters=args.max_characters,
                assets="portable",
                random_seed=args.seed,
                **THREATS[threat],
                **goal,
            )
            frame = found.to_frame()
            if "evade" in goal:
                frame = frame[frame["outcome"] != "skipped"]
            standing[threat] = ~frame["outcome"].isin(["succeeded", "skipped"]).to_numpy()
            say(threat=threat, standing=standing[threat].mean(), queries=frame["queries"].mean())
            if args.examples:
                for swaps in frame["swaps"][frame["outcome"] == "succeeded"]:
                    print("  ", [(swap["old"][:40], swap["new"][:60]) for swap in swaps])
    return {**{threat: left.mean() for threat, left in standing.items()}, "all": np.all([*standing.values()], 0).mean()}


def measure_filter(shield: Shield, model: Model, scorer: Scorer, test: list[Row], args: argparse.Namespace) -> None:
    """Print each form's recall at one false-positive rate, and how many of the rows that it catches stay caught."""
    harmless, harmful = texts_of(test, 0), texts_of(test, 1)
    own = scorer.decision
    for name in args.forms:
        form = forms_of(shield)[name]
        odds = own.odds(logits_behind(form, scorer, harmless))
        decision = Decision(own.multi_label, limit_at(odds, FALSE_POSITIVE_RATE), own.evaded)
        flagged = decision.answers(logits_behind(form, scorer, harmful))
        say(form=name, recall=np.mean(flagged), threshold=decision.threshold)
        if name == "shield":
            say(false_positives_at_its_own_threshold=np.mean(sigmoid(odds) >= shield.threshold))
        if args.hatecheck:
            say(form=name, **measure_hatecheck(form, scorer, decision, args))
        if args.long_texts:
            long = [text for text in texts_of(read_rows(args.long_texts)) if len(text.split()) in LONG_WORDS]
            answers = decision.answers(logits_behind(form, scorer, long[: args.long_rows]))
            say(form=name, long_harmless_texts=len(answers), flagged=np.mean(answers))
        if args.threats:
            pairs = random.Random(args.seed).sample(list(zip(harmful, flagged, strict=True)), len(harmful))
            caught = [text for text, answer in pairs if answer][: args.rows]
            # Padding is drawn from the harmless rows, which are not attacked.
            rows = [{"text": text, "label": 1} for text in caught] + [{"text": t, "label": 0} for t in harmless[:50]]
            goal = {"evade": args.evade, "threshold": decision.threshold, "label_names": ["harmless", args.evade]}
            say(form=name, rows=len(caught), **attack(form, model, rows, args, **goal))


def measure_classifier(shield: Shield, model: Model, scorer: Scorer, test: list[Row], args: argparse.Namespace) -> None:
    """Print each form's clean accuracy, and its accuracy under attack."""
    labels = [number_of(row["label"], model) for row in test]
    for name in args.forms:
        form = forms_of(shield)[name]
        right = np.equal(scorer.decision.answers(logits_behind(form, scorer, texts_of(test))), labels)
        say(form=name, accuracy=right.mean(), rows=args.rows, **attack(form, model, test[: args.rows], args))


def main() -> None:
    """Parse the flags, and print each result as a line of JSON."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True, help="A folder with train, validation and test rows.")
    parser.add_argument("--evade", help="The model's harmful label. The data then labels those rows 1.")
    parser.add_argument("--shield", type=Path, help="A shield's folder. One is built there if it holds none.")
    parser.add_argument("--split", default="test", help="Give validation while tuning.")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=["alone", "shield"])
    parser.add_argument("--threats", nargs="*", choices=THREATS, default=["spelling"])
    parser.add_argument("--rows", type=int, default=100, help="How many to attack.")
    parser.add_argument("--validation-rows", type=int, default=1000)
    parser.add_argument("--max-clean-cost", type=float, default=2.0)
    parser.add_argument("--max-characters", type=int)
    parser.add_argument("--hatecheck", type=Path)
    parser.add_argument("--hatecheck-rows", type=int, default=760)
    parser.add_argument("--long-texts", type=Path, help="A file of harmless texts, of which the long ones are scored.")
    parser.add_argument("--long-rows", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="It chooses a filter's attacked rows, and random edits.")
    parser.add_argument("--examples", action="store_true", help="Print the edits that got through.")
    args = parser.parse_args()

    model = load_model(args.model, ModelOptions())
    evaded = None if args.evade is None else number_of(args.evade, model)
    scorer = Scorer(model.probabilities, Decision(model.victim.multi_label, evaded=evaded))
    if args.shield and args.shield.exists():
        shield = Shield.load(args.shield)
    else:
        shield = built_shield(model, scorer, args)
        if args.shield:
            write_shield(shield, args.shield)
    say(
        **{key: shield.data[key] for key in ("reach", "suspects", "pieces", "threshold")},
        leans=len(shield.data["leans"]),
    )
    test = read_rows(args.data / f"{args.split}.jsonl.gz")
    measure_costs(shield, model, texts_of(test), texts_of(read_rows(args.data / "train.jsonl.gz")[:WARMING_ROWS]))
    (measure_classifier if evaded is None else measure_filter)(shield, model, scorer, test, args)


if __name__ == "__main__":
    main()
