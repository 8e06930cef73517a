"""Attack a pretrained sentiment model, harden it with a2t-fluent, and attack it again."""

from pathlib import Path

import textattack
import transformers
from textattack.attack_results import SkippedAttackResult, SuccessfulAttackResult

import textattack_a2t as a2t

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
DATA = Path(__file__).parent / "data"
OUTPUT = "outputs/demo"


def report(attack: textattack.Attack, dataset: textattack.datasets.Dataset, *, show: int = 0) -> str:
    args = textattack.AttackArgs(num_examples=-1, disable_stdout=True, silent=True)
    results = textattack.Attacker(attack, dataset, args).attack_dataset()
    right = [result for result in results if not isinstance(result, SkippedAttackResult)]
    fooled = [result for result in right if isinstance(result, SuccessfulAttackResult)]
    for result in fooled[:show]:
        print(result.__str__(color_method="file").replace("\n\n", "\n"), end="\n\n")
    return f"right on {len(right)} of {len(results)} rows, and on {len(right) - len(fooled)} under attack"


def main() -> None:
    model = transformers.AutoModelForSequenceClassification.from_pretrained(MODEL)
    wrapper = textattack.models.wrappers.HuggingFaceModelWrapper(
        model, transformers.AutoTokenizer.from_pretrained(MODEL)
    )
    train, test = (a2t.load_dataset(DATA / name, wrapper) for name in ("train.csv", "test.csv"))
    attack = a2t.A2TFluent.build(wrapper)

    print("\n1. Attacking the pretrained model\n")
    before = report(attack, test, show=3)

    print("\n2. Hardening it on other rows\n")
    # The model is already a classifier and the sample is tiny, so: no clean epoch, and every example that is found.
    args = a2t.TrainingArgs(
        num_epochs=2,
        num_clean_epochs=0,
        num_train_adv_examples=-1,
        per_device_train_batch_size=8,
        save_last=False,
        output_dir=OUTPUT,
        overwrite=True,
    )
    a2t.Trainer(wrapper, attack=attack, train_dataset=train, training_args=args).train()

    print("\n3. Attacking it again\n")
    after = report(attack, test)
    print(f"Before: {before}.\nAfter:  {after}.\nThe hardened model is in {OUTPUT}/best_model.")
    print("The rows are model-written and model-labelled, and too few to measure robustness.")


if __name__ == "__main__":
    main()
