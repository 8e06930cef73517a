"""TextAttack's searches with its own victim and with ours: `python -m benchmarks.baselines FILE`."""

import time

from benchmarks.contender import parser, print_table, sample_of
from textattack_a2t.evaluation import attacks
from textattack_a2t.models.classifiers import load_wrapper
from textattack_a2t.options.attack import Options


def main() -> None:
    flags = parser("Time the baselines as TextAttack runs them and as `robustness` does, on the same assets.")
    flags.add_argument("--attacks", nargs="+", default=["pwws", "textfooler"], help="the recipes")
    flags.add_argument("--rows", type=int, default=20, help="how many")
    args = flags.parse_args()
    wrapper = load_wrapper(args.model, "--model")
    sample, table = sample_of(args, wrapper, args.rows), []
    rows = [sample[index] for index in range(len(sample))]
    assets = {name: getattr(args, name) for name in ("synonyms", "sentence_encoder", "masked_lm")}

    for name, planned in attacks.plan(args.attacks, strict=False).items():
        seconds, found = [], []
        for stock in (True, False):
            with Options.among({"assets": "portable", **assets}).as_defaults():
                attack, _ = planned.build(wrapper)
            if stock:
                del attack.goal_function._call_model_uncached
            started = time.perf_counter()
            results = [attack.attack(*row) for row in rows]
            seconds.append((time.perf_counter() - started) / len(rows))
            found.append([(result.perturbed_text(), result.num_queries) for result in results])
        same = sum(one == other for one, other in zip(*found, strict=True))
        table.append([name, len(rows), f"{seconds[0]:.2f}, {seconds[1]:.2f}", f"{seconds[0] / seconds[1]:.1f}×", same])
    print_table(["Attack", "Rows", "Seconds a row: stock, ours", "Ratio", "Same text and query count"], table)


if __name__ == "__main__":
    main()
