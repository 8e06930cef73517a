"""The scorer that rates whether examples keep their meaning."""

from typing import Any

from textattack_a2t.audit.scorers import Scorer, load_scorer
from textattack_a2t.errors import A2TError
from textattack_a2t.evaluation import threats
from textattack_a2t.evaluation.rows import Line
from textattack_a2t.evaluation.store import Journal
from textattack_a2t.storage import hash_of


def judge_of(asked: Any, attacks: dict[str, Any]) -> tuple[Scorer | None, list[str]]:
    """With any warnings."""
    respelt = all(threats.keeps_the_words(attack["kinds"]) for attack in attacks.values())
    if asked is None or asked == "none" or respelt:
        return None, []
    try:
        judge = load_scorer("nli" if asked == "auto" else asked, "--judge")
    except A2TError as error:
        if asked != "auto":
            raise
        return None, [f"The examples' meaning was not rated. {error}"]
    for name, attack in attacks.items():
        by_use = judge.name.startswith("use:") and "UniversalSentenceEncoder" in attack["parts"]
        if by_use or judge.weights in attack["models_sha256"]:
            raise A2TError(f"{judge.name} constrains {name}, so it cannot judge it. Give --judge another, such as nli.")
    return judge, []


def judged(lines: list[Line], judge: Scorer, columns: list[str], journal: Journal) -> list[Line]:
    pairs = {
        line["index"]: tuple("\n".join(line[side][c] for c in columns) for side in ("original", "perturbed"))
        for line in lines
        if line["outcome"] == "succeeded"
    }
    numbers = {row: int(hash_of(pair)[:13], 16) for row, pair in pairs.items()}
    todo: Any = {numbers[row]: pair for row, pair in pairs.items() if numbers[row] not in journal.rows}
    for number, score in zip(todo, judge.score(list(todo.values())), strict=True):
        journal.add({"index": number, "score": score})
    scores = {row: journal.rows[number]["score"] for row, number in numbers.items()}
    return [{**line, "judge_score": scores.get(line["index"])} for line in lines]
