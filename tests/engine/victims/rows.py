"""The model families and the rows that the tests of forward and backward passes share."""

PACKED = ["bert", "distilbert", "roberta", "xlm-roberta"]
FAMILIES = [*PACKED, "albert", "deberta-v2", "modernbert", "gpt2", "llama", "qwen2"]
SINGLES = [("the film was good .",), ("the film was bad .",), ("Unlovely, dull music",), ("a",), ("good " * 100,)]
PAIRS = [("the film was good", "bad music"), ("a", "the story was dull and bad"), ("good " * 100, "awful")]
