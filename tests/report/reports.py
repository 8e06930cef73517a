"""Reports on models that are a few lines of Python, so that they take a second to make."""

import math

import pandas as pd

from textattack_a2t import robustness

HOSTILE_NAME = "<img src=x onerror=alert(1)> | $a_b$ \x1b[2J"
HOSTILE = "=1+1 🎬 </script><script>alert(2)</script> <!-- \u202e claim your jackpot\r\n today"
RIGHT_TO_LEFT = "ربحت اليوم jackpot اتصل بنا الآن"
# Most of its length is in marks, since an attack's time grows with the words.
LONG = "Dear reader, " + "... --- ... " * 900 + "your jackpot is waiting. " + "*** " * 2000 + "Yours ever."
UNBROKEN = "x" * 300 + " jackpot"
SPAM = [HOSTILE, RIGHT_TO_LEFT, LONG, UNBROKEN, *(f"claim your jackpot before day {day}" for day in range(26))]
HAM = [f"see you at lunch on day {day}" for day in range(30)]
QUIET = {"aopc_rows": 0, "judge": "none"}
TOPICS = {"billing": "invoice", "delivery_tracking_and_lost_parcel_claims": "parcel", "refunds": "refund"}


def spam_filter(read, sureness):
    """Return a filter that flags "jackpot" in what `read` makes of a text."""

    def model(texts):
        rows = []
        for text in texts:
            found = "jackpot" in read(text)
            spam = 1 / (1 + math.exp(-sureness if found else sureness))
            rows.append([1 - spam, spam])
        return rows

    model.label_names = ["ham", "spam"]
    return model


def without_invisible(text):
    return "".join(character for character in text if character not in "\u200b\u200c\u200d\u2060\ufe0f\ufeff\xad")


def mended(text):
    """Find the jackpot by the words around it too, so that no edit of that one word hides it."""
    return "jackpot" if "claim" in text or "before" in text or "day" not in text else without_invisible(text)


def spam_rows():
    return pd.DataFrame([(text, "spam") for text in SPAM] + [(text, "ham") for text in HAM], columns=["text", "label"])


def filters(folder):
    """Compare three filters under --evade. The last has three seeds, and the second a hostile name."""
    models = {
        "plain": spam_filter(str, 2),
        HOSTILE_NAME: spam_filter(without_invisible, 2.5),
        "mending": [spam_filter(mended, sureness) for sureness in (1.5, 1.8, 2.2)],
    }
    attacks = [f"{kind}=a2t-evasion^edits=['{kind}']" for kind in ("leet", "look-alike", "invisible")]
    return robustness(models, spam_rows(), evade="spam", attacks=attacks, output_dir=folder, **QUIET)


def padded(folder):
    """Attack one filter that reads only the start of a text, so that filler gets past it."""
    model = spam_filter(lambda text: text[:1500], 2)
    rows = spam_rows().iloc[24:]
    return robustness({"short": model}, rows, evade="spam", attacks=["a2t^edits=['pad']"], output_dir=folder, **QUIET)


def pairs(folder):
    """Attack one model of four classes, of which the rows have three, on pairs of texts."""

    def model(rows):
        scores = [[0.7 if word in question else 0.05 for word in TOPICS.values()] + [0.1] for _, question in rows]
        return [[score / sum(row) for score in row] for row in scores]

    model.label_names = [*TOPICS, "other"]
    rows = [(f"ticket {n}", f"about my {word} of day {n}", name) for name, word in TOPICS.items() for n in range(4)]
    data = pd.DataFrame(rows, columns=["premise", "hypothesis", "label"])
    return robustness({"router": model}, data, attacks=["a2t-evasion^edits=['typo']"], output_dir=folder, **QUIET)
