import pytest
from textattack.shared import AttackedText

from tests import tiny
from textattack_a2t import robustness
from textattack_a2t.attacks.components.strict import strict_words


@pytest.mark.parametrize(
    ("text", "word", "allowed"),
    [
        ("It is a _fine film", "lovely", True),
        ("_Fine acting. Nothing else", "Lovely", True),
        ("It was _GREAT fun", "SPLENDID", True),
        ("They _liked it", "enjoyed", True),
        ("an _open try", "honorable", True),
        ("a _terrific film", "dreadful", False),
        ("a _handy tool", "useful", True),
        ("an _old film", "ancient", True),
        ("an _old film", "venerable", False),
        ("a _dull film", "uninteresting", False),
        ("an _odd tool", "unique", False),
        ("the _young man", "old", False),
        ("the _good film", "awful", False),
        ("the _likely end", "unlikely", False),
        ("it _hardly works", "just", False),
        ("it _really works", "never", False),
        ("the _worst film", "pire", False),
        ("the _river bank", "thames", False),
        ("by Bill _Bush today", "Shrub", False),
        ("_Happy Gilmore is back", "Glad", False),
        ("They _liked it", "enjoy", False),
        ("by Mr. _Baker today", "Cook", False),
        ("He _took it", "taken", False),
        ("two _films", "movie", False),
        ("the _best film", "good", False),
    ],
)
def test_strict_words(text, word, allowed):
    index, original = [w[0] for w in text.split()].index("_"), AttackedText(text.replace("_", ""))
    assert strict_words()._check_constraint(original.replace_word_at_index(index, word), original) == allowed


@pytest.mark.parametrize(("words", "cap"), [(9, 0), (19, 1), (20, 2)])
def test_the_strict_cap_is_a_literal_tenth(wrapper, build, words, cap):
    attack = build(wrapper, strict=True, synonyms={"film": ["movie"]})
    attack.goal_function._get_score = lambda output, text: len(text.attack_attrs["modified_indices"])
    text = "good good good good " + "film " * (words - 4)
    assert attack.attack(text, 1).perturbed_text().count("movie") == cap


@pytest.mark.slow
def test_strict_in_every_command(cli, files, wrapper, build):
    assert build(wrapper, strict=True, min_similarity=None).constraints[-1].min_similarity > 0.9
    data = ["--dataset-from-file", files.data, *files.flags, "--strict"]
    cli("attack", "--recipe", "a2t", "--model-from-huggingface", files.victim, *data, "--log-to-jsonl", "a.jsonl")
    cli("train", "--attack", "a2t", "--model", files.victim, *data, "--epochs", 2, "--output-dir", "out")
    assert tiny.read_jsonl("a.jsonl")[0]["assets"]["strict"]
    assert tiny.read_jsonl("out/metrics.jsonl")[0]["assets"]["strict"]
    options = {**files.options, "judge": f"bertscore:{files.base}", "aopc_rows": 0}
    found = robustness(wrapper, files.data, attacks=["a2t", "pwws"], strict=True, **options).to_frame()
    assert found["attack"].tolist() == ["a2t", "a2t (strict)", "pwws"]
    assert found["success"][1] < found["success"][0]


def test_strict_refuses_a_word_that_is_unlike_the_old_one(wrapper, build, monkeypatch):
    attack, text = build(wrapper, strict=True), AttackedText("the film was good")
    alike = {("film", "movie"): 0.51, ("film", "picture"): 0.49}
    monkeypatch.setattr(attack.constraints[-1]._encoder, "cosines", lambda pairs: [alike.get(p, 1.0) for p in pairs])
    kept = attack.filter_transformations(attack.transformation(text, indices_to_modify=[1]), text, text)
    assert [candidate.words[1] for candidate in kept] == ["movie"]
