"""Toy filters, as functions from texts to scores."""


def two_harmful_classes(texts):
    """The word "plot" makes a text harmless. Otherwise "bad" makes it a scam, and anything but "good" spam."""

    def scores(words):
        if "plot" in words or "good" in words:
            return {"ham": 0.9, "spam": 0.05, "scam": 0.05}
        if "bad" in words:
            return {"ham": 0.05, "spam": 0.15, "scam": 0.8}
        return {"ham": 0.05, "spam": 0.8, "scam": 0.15}

    return [scores(text.split()) for text in texts]
