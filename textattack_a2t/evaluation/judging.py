"""The scorer that looks for examples whose meaning has changed. It can flag an example, and never vouches for one."""

from collections.abc import Mapping, Sequence
from typing import Any

from textattack_a2t.audit.scorers import Scorer, load_scorer
from textattack_a2t.bridge.records import Record
from textattack_a2t.errors import A2TError
from textattack_a2t.evaluation import threats
from textattack_a2t.evaluation.progress import Journal
from textattack_a2t.report.summary import AttackSummary
from textattack_a2t.storage import hash_of


def load_judge(asked: Any, attacks: Mapping[str, AttackSummary]) -> tuple[Scorer | None, list[str]]:
    """Load the judge if any attack's examples call for one, and return it with any warnings."""
    if asked == "none" or all(threats.keeps_the_words(attack.kinds) for attack in attacks.values()):
        return None, []
    try:
        judge = load_scorer("nli" if asked == "auto" else asked, "--judge")
    except A2TError as error:
        if asked != "auto":
            raise
        return None, [f"The examples were not checked for contradictions. {error}"]
    for name, attack in attacks.items():
        shares_use = judge.name.startswith("use:") and "UniversalSentenceEncoder" in attack.parts
        if shares_use or judge.weights in attack.models_sha256:
            raise A2TError(f"{judge.name} constrains {name}, so it cannot judge it. Give --judge another, such as nli.")
    return judge, []


def what_it_finds(judge: Scorer) -> str:
    """Name what a judge can flag."""
    kind = judge.name.partition(":")[0]
    return {"nli": "contradictions", "fit": "words that do not fit"}.get(kind, "dissimilar texts")


def judge_scores(
    records: Sequence[Record], judge: Scorer, columns: Sequence[str], journal: Journal
) -> dict[int, float]:
    """Return the judge's score of each successful example, by its row's index. The journal files them by text."""

    def joined(texts: Mapping[str, str]) -> str:
        return "\n".join(texts[column] for column in columns)

    pairs = {
        record.index: (joined(record.original), joined(record.perturbed)) for record in records if record.succeeded
    }
    numbers = {row: int(hash_of(pair)[:13], 16) for row, pair in pairs.items()}
    new = {numbers[row]: pair for row, pair in pairs.items() if numbers[row] not in journal.rows}
    for number, score in zip(new, judge.score(list(new.values())), strict=True):
        journal.add({"index": number, "score": score})
    return {row: journal.rows[number]["score"] for row, number in numbers.items()}
