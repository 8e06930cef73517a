"""What `harden` tells the user at the end: a section of the model's card, and how to serve the result."""

import re
from collections.abc import Sequence
from pathlib import Path

from transformers import PretrainedConfig

from textattack_a2t.engine.victims.transformer import is_multi_label
from textattack_a2t.errors import writing
from textattack_a2t.hardening.folder import MODEL, SHIELD
from textattack_a2t.storage import atomic, hash_of

_SECTION = re.compile(r"<!-- harden (\w+) -->\n(.*?)\n<!-- end of harden -->\n?", re.DOTALL)


def write_section(card: Path, lines: Sequence[str]) -> None:
    """Write these Markdown lines as a section of the model's card, replacing the section of an earlier run.

    The rest of the card is kept. So is an earlier section that the user has edited, which no longer matches the hash
    that is stored with it.
    """
    body = "\n".join(lines)
    section = f"<!-- harden {_hash(body)} -->\n{body}\n<!-- end of harden -->\n"
    with writing(card, "--output-dir"):
        text = card.read_text("utf-8", "surrogateescape") if card.is_file() else ""
        unedited = [found for found in _SECTION.finditer(text) if found[1] == _hash(found[2])]
        if unedited:
            text = text[: unedited[-1].start()] + section + text[unedited[-1].end() :]
        else:
            text = f"{text.rstrip()}\n\n{section}".lstrip()
        with atomic(card) as file:
            file.write(text.encode("utf-8", "surrogateescape"))


def serving_code(folder: Path, config: PretrainedConfig | None, *, folded: bool, pairs: bool) -> list[str]:
    """Return the lines of a Python program that serves the model in a folder of `harden` behind its shield.

    Args:
        config: The trained model's transformers config, or None if the folder has only a shield.
        folded: Whether its tokenizer undoes look-alike letters, and so must be loaded by the generic class.
        pairs: Whether each of its inputs is a pair of texts.
    """
    shield = ["import sys", f"sys.path.insert(0, {str(folder / SHIELD)!r})", "import shield"]
    if config is None:
        return [*shield, "classify = shield.protect(predict)  # Your function from a list of texts to probabilities."]
    if config.num_labels == 1:
        probabilities = "[[1 - p, p] for p in logits[:, 0].sigmoid().tolist()]"
    elif is_multi_label(config):
        probabilities = "logits.sigmoid().tolist()"
    else:
        probabilities = "logits.softmax(1).tolist()"
    model = repr(str(folder / MODEL))
    tokenizer = "PreTrainedTokenizerFast" if folded else "AutoTokenizer"
    texts = "*map(list, zip(*texts))" if pairs else "list(texts)"
    return [
        *shield,
        f"from transformers import AutoModelForSequenceClassification, {tokenizer}",
        f"model = AutoModelForSequenceClassification.from_pretrained({model}).requires_grad_(False)",
        f"tokenizer = {tokenizer}.from_pretrained({model})",
        "def predict(texts):",
        f"    logits = model(**tokenizer({texts}, padding=True, truncation=True, return_tensors='pt')).logits",
        f"    return {probabilities}",
        "classify = shield.protect(predict)",
    ]


def _hash(body: str) -> str:
    return hash_of([body])[:12]
