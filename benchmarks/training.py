"""One whole training run, with TextAttack's Trainer and attack and with ours: `python -m benchmarks.training FILE`."""

import tempfile
import time
from argparse import Namespace
from pathlib import Path

import textattack

import textattack_a2t as a2t
from benchmarks.contender import build, parser, print_table, sample_of
from textattack_a2t.data.labels import Classes
from textattack_a2t.training.models import load_classifier


def train(contender: str, args: Namespace) -> tuple[float, int]:
    """Return a run's seconds, and how many rows it attacked. Turbo's time includes quantising in each epoch."""
    textattack.shared.utils.set_seed(args.seed)
    wrapper = load_classifier(args.model, Classes(args.classes), None)
    sample = sample_of(args, wrapper, args.rows)
    attack = build(contender, wrapper, args, "nltk")
    library = textattack if contender.startswith("stock") else a2t
    with tempfile.TemporaryDirectory() as folder:
        settings = library.TrainingArgs(
            num_epochs=4,
            num_clean_epochs=1,
            num_train_adv_examples=0.2,
            query_budget_train=200,
            per_device_train_batch_size=32,
            num_warmup_steps=0.1,
            output_dir=folder,
        )
        trainer = library.Trainer(wrapper, "classification", attack, sample, sample_of(args, wrapper, 8), settings)
        started = time.perf_counter()
        trainer.train()
        seconds = time.perf_counter() - started
        logs = Path(folder).glob("attack-train-*")
        counts = (text.count("\n") - 1 for text in (log.read_text() for log in logs if log.suffix != ".txt"))
        return seconds, sum(counts)


def main() -> None:
    """Time each contender, and print a table."""
    flags = parser("Time one clean and three adversarial epochs, with the paper's settings.")
    flags.add_argument("--rows", type=int, default=64, help="in the training set")
    flags.add_argument("--classes", type=int, default=2, help="of the data")
    flags.add_argument(
        "--contenders", nargs="+", default=["stock", "a2t", "a2t-turbo"], help="the first is the baseline"
    )
    args = flags.parse_args()
    runs = {contender: train(contender, args) for contender in args.contenders}
    base = runs[args.contenders[0]][0]
    table = [[name, f"{seconds:.0f}", f"{base / seconds:.1f}×", rows] for name, (seconds, rows) in runs.items()]
    print_table(["Trainer and attack", "Seconds", "The first's ÷ this", "Rows attacked"], table)


if __name__ == "__main__":
    main()
