"""A toy spam filter and its rows, whose right answers can be worked out by hand. The rows are model-written."""

import json
import random
import re

import numpy as np

from textattack_a2t.engine.decision import Decision
from textattack_a2t.shield.building import draft_shield, finish_shield, write_shield
from textattack_a2t.shield.standalone import DATA_FILE

TRIGGERS = {"prize", "voucher", "jackpot", "winner", "claim"}
HAM = [
    "shall we meet at the station after work today",
    "the report is on your desk and I have read it",
    "thanks for dinner, it was good to see you both",
    "can you call your sister when you get home",
]
DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
SPAM = [
    "claim your prize before the end of the day",
    "you are the winner of a voucher",
    "the jackpot is yours, call us",
]


def spam_filter(texts):
    """Each trigger in the first 30 words raises the score, and each "thanks" there lowers it."""
    rows = []
    for text in texts:
        words = re.findall(r"\w+", text)[:30]
        odds = 4.0 * len(TRIGGERS & set(words)) - 2
        odds -= 1.5 * words.count("thanks") + 0.001 * len(text[:200])
        spam = 1 / (1 + np.exp(-odds))
        rows.append([1 - spam, spam])
    return np.array(rows)


spam_filter.label_names = ["ham", "spam"]


def rows(count, seed=0):
    """Return different texts and their labels. A third are spam."""
    draw = random.Random(seed)
    labels = [int(number % 3 == 0) for number in range(count)]
    texts = [f"{draw.choice(SPAM if label else HAM)} {draw.choice(DAYS)} {draw.randrange(10**6)}" for label in labels]
    return texts, labels


def write_spam_shield(folder):
    """Write a shield for `spam_filter` with a threshold of 0.25, and return its folder."""
    decision = Decision(evaded=1)
    write_shield(finish_shield(draft_shield(spam_filter, decision, rows(30)[0]), spam_filter, decision, None), folder)
    data = json.loads((folder / DATA_FILE).read_text(encoding="utf-8"))
    (folder / DATA_FILE).write_text(json.dumps({**data, "threshold": 0.25}), encoding="utf-8")
    return folder
