"""The weak words, the rules and the weak classes, as a reader sees them."""

from textattack_a2t.comparison.statistics import Estimate
from textattack_a2t.report.robustness.weaknesses import rules_section, weak_classes_section, weak_words_section
from textattack_a2t.report.summary import Rule, Summary


def first_row(section):
    table = section.blocks[-1].trimmed()
    return dict(zip(table.header, map(str, table.rows[0]), strict=True))


def test_the_weakest_word_has_its_counts_and_its_labels_in_training(one_filter):
    word = one_filter.models["plain"].weak_words[0]
    word.training_labels = {"spam": 1200, "ham": 3}
    word.replacements = ["j\u0430ckpot", "jack\u200bpot"]
    row = first_row(weak_words_section(one_filter))
    assert (row["Word"], row["Rows that have it"], row["Fooled with it changed"]) == ("jackpot", "30", "30")
    assert row["Its labels in training"] == "spam (1,200), ham (3)"
    assert row["Changed to"] == "j\u0430ckpot⟨U+0430⟩, jack⟨U+200B⟩pot"


def test_a_rule_has_its_counts_and_one_that_fools_no_row_is_left_out(one_filter):
    rate = Estimate(0.75, 0.53, 0.89, None, 20)
    counts = {"found": 3, "rows": 20, "flipped": 15, "flip_rate": rate}
    one_filter.models["plain"].rules = [
        Rule(old="jackpot", new="j4ckpot", place="word", **counts),
        Rule(old=None, new=" thanks", place="end", **counts),
        Rule(old=None, new="hello", place="start", **{**counts, "flipped": 0}),
    ]
    section = rules_section(one_filter)
    assert [row[0] for row in section.blocks[-1].rows] == ["Write “jackpot” as “j4ckpot”", "Add “thanks” at the end"]
    row = first_row(section)
    assert (row["Other rows tried"], row["Fooled"], row["Share fooled"]) == ("20", "15", "75.0% [53.0 to 89.0]")
    assert "from all 30 spam rows, in the sample or not" in section.blocks[-1].note


def test_small_counts_are_said_to_be_too_few_to_rank(one_filter):
    assert "too few to rank" not in weak_words_section(one_filter).blocks[0]
    for word in one_filter.models["plain"].weak_words:
        word.edited = 2
    assert "more than 2 rows, which is too few to rank" in weak_words_section(one_filter).blocks[0]


def test_classes_say_what_they_turn_into_and_how_many_the_sample_missed(pairs):
    section = weak_classes_section(Summary.from_json(pairs.report.summary))
    assert "The sample has no row of 1 of the model's 4 classes." in section.blocks[0]
    row = first_row(section)
    assert (row["Rows"], row["Turns into"]) == ("4", "other (4)")
    assert (row["Right with no attack"], row["Right under attack"]) == ("100%", "0%")
