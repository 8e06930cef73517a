"""TextAttack's searches with its own victim and with ours: `python -m benchmarks.baselines FILE`."""

from benchmarks.contender import CLOCKS, parser, print_table, sample_of
from textattack_a2t.bridge.runner import Runner
from textattack_a2t.evaluation import attacks
from textattack_a2t.models.loading import load_model
from textattack_a2t.options.attack import Options


def main() -> None:
    """Run the benchmark and print its table."""
    flags = parser("Time the baselines as TextAttack runs them and as `robustness` does, on the same assets.")
    flags.add_argument("--attacks", nargs="+", default=["pwws", "textfooler"], help="TextAttack's recipes.")
    flags.add_argument("--rows", type=int, default=20, help="How many rows to attack.")
    args = flags.parse_args()
    wrapper = load_model(args.model, flag="--model").wrapper
    sample = sample_of(args, wrapper, args.rows)
    rows = range(len(sample))
    clock = CLOCKS[args.clock]
    options = Options(
        assets="portable", synonyms=args.synonyms, sentence_encoder=args.sentence_encoder, masked_lm=args.masked_lm
    )

    table = []
    for name, planned in attacks.plan(args.attacks, strict=False).items():
        seconds = []
        found = []
        for lend_victim in (False, True):
            with options.as_defaults():
                attack = planned.build(wrapper).attack
            started = clock()
            records = Runner(attack, lend_victim=lend_victim).run(sample, rows)
            seconds.append((clock() - started) / len(rows))
            found.append([(record.perturbed, record.queries) for record in records])
        same = sum(one == other for one, other in zip(*found, strict=True))
        table.append([name, len(rows), f"{seconds[0]:.2f}, {seconds[1]:.2f}", f"{seconds[0] / seconds[1]:.1f}×", same])
    print_table(["Attack", "Rows", "Seconds a row: stock, ours", "Ratio", "Same text and query count"], table)


if __name__ == "__main__":
    main()
