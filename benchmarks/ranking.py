"""The paper's Table 2, on what gradient ranking and cheap constraints save: `python -m benchmarks.ranking FILE`."""

import time
from statistics import mean
from typing import Any

from textattack import Attack

from benchmarks.contender import parser, print_table, sample_of
from textattack_a2t import GradientRankedSearch
from textattack_a2t.assets.classifiers import load_wrapper
from textattack_a2t.assets.settings import command_line
from textattack_a2t.components.results import outcome_of
from textattack_a2t.components.running import attack_rows
from textattack_a2t.evaluation import attacks


def built(name: str, wrapper: Any) -> Attack:
    recipe, _, ranked = name.partition(" with ")
    attack, _ = attacks.plan([recipe], strict=False)[recipe].build(wrapper)
    if not ranked:
        return attack
    constraints = attack.pre_transformation_constraints + attack.constraints
    return Attack(attack.goal_function, constraints, attack.transformation, GradientRankedSearch())


def main() -> None:
    flags = parser("Time A2T, TextFooler with gradient ranking and TextFooler, all on our victim's batching.")
    flags.add_argument("--rows", type=int, default=100, help="how many")
    args = flags.parse_args()
    wrapper = load_wrapper(args.model, "--model")
    sample, table = sample_of(args, wrapper, args.rows), []
    for name in ("a2t", "textfooler with gradient ranking", "textfooler"):
        with command_line({"assets": "portable", "synonyms": args.synonyms, "sentence_encoder": args.sentence_encoder}):
            attack = built(name, wrapper)
        attack.cuda_()
        started = time.perf_counter()
        results = list(attack_rows(attack, sample, range(len(sample))))
        seconds = (time.perf_counter() - started) / len(sample)
        attacked = [result for result in results if outcome_of(result) != "skipped"]
        wins = sum(outcome_of(result) == "succeeded" for result in attacked)
        queries = mean(result.num_queries for result in attacked)
        table.append([name, f"{seconds:.3g}", f"{queries:.1f}", f"{wins} of {len(attacked)}"])
    print_table(["Attack", "Seconds a row", "Queries", "Successes"], table)


if __name__ == "__main__":
    main()
