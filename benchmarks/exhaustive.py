"""Our searches against trying every text that the constraints allow: `python -m benchmarks.exhaustive FILE`."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, groupby, islice, product
from typing import Any
from unittest.mock import patch

from benchmarks.contender import build, parser, print_table, sample_of
from textattack_a2t.assets.models import sharing
from textattack_a2t.bridge.plans import SEARCHES
from textattack_a2t.bridge.runner import Runner
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.session import Found, Scored, Session
from textattack_a2t.engine.text import Edit, Edits
from textattack_a2t.models.loading import load_model


def every_text(session: Session, swaps: list[Edit]) -> Iterator[Edits]:
    """Yield the edits of every text that these swaps can make, by rising number of edits, up to the cap."""
    words = [list(options) for _, options in groupby(sorted(swaps), key=lambda swap: swap.place)]
    for count in range(1, len(words) + 1):
        if not session.editable(session.edited(options[0] for options in words[: count - 1])):
            return
        for chosen in combinations(words, count):
            yield from product(*chosen)


def exhaustive_search(session: Session, original: Scored, most: int) -> Steps[Found]:
    """Find a success with the fewest edits by trying every text. A row with over `most` texts is `out_of_budget`."""
    order = yield from session.rank()
    swaps = yield from session.swaps(order)
    texts = list(islice(every_text(session, swaps), most + 1))
    if len(texts) > most:
        return "out_of_budget", original
    for _, level in groupby(texts, key=len):
        allowed = yield from session.check(list(map(session.edited, level)))
        answers = yield from session.score(allowed)
        successes = [scored for scored in answers if scored.fools]
        if successes:
            return "succeeded", successes[0]
        if len(answers) < len(allowed):
            return "out_of_budget", original
    return "failed", original


def edits_found(attack: Any, sample: Any, rows: list[int]) -> dict[int, int | None]:
    """Return, for each row that was searched to the end, the number of edits in its success, or None."""
    records = Runner(attack).run(sample, rows)
    searched = (record for record in records if record.outcome not in ("skipped", "out_of_budget"))
    return {record.index: len(record.swaps) if record.succeeded else None for record in searched}


def main() -> None:
    """Run the benchmark and print its table."""
    flags = parser("Compare our searches with an exhaustive one, on the rows where that is affordable.")
    flags.add_argument("--rows", type=int, default=200, help="How many rows to draw.")
    flags.add_argument("--most-texts", type=int, default=1000, help="Leave out a row with more possible texts.")
    args = flags.parse_args()
    wrapper = load_model(args.model, flag="--model").wrapper
    sample = sample_of(args, wrapper, args.rows)
    with sharing():
        attacks = {name: build(name, wrapper, args, "portable") for name in ("a2t", "a2t-turbo", "a2t-strong")}
    with patch.dict(SEARCHES, strong=partial(exhaustive_search, most=args.most_texts)):
        fewest = edits_found(attacks["a2t-strong"], sample, list(range(len(sample))))
    found = {name: edits_found(attack, sample, list(fewest)) for name, attack in attacks.items()}
    found["exhaustive"] = fewest
    table = []
    for name, edits in found.items():
        wins = {row: count for row, count in edits.items() if count}
        table.append([name, f"{len(wins)} of {len(fewest)}", sum(wins[row] == fewest[row] for row in wins)])
    print_table(["Search", "Successes", "With the fewest edits possible"], table)


if __name__ == "__main__":
    main()
