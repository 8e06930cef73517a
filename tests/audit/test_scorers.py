from pathlib import Path

import pytest
import torch
import transformers
from bert_score import score as bert_score
from textattack.constraints.semantics.sentence_encoders import SBERT

from tests import tiny
from textattack_a2t.audit.scorers import load_scorer

PAIRS = [("the film was good", "the movie was great"), ("the story was dull .", "a good ending")]


@pytest.mark.slow
def test_each_scorer_against_its_own_library(files):
    model, tokenizer = tiny.load_wrapper(files.nli).model, transformers.AutoTokenizer.from_pretrained(files.nli)

    def entails(*pair):
        return model(**tokenizer(*pair, return_tensors="pt")).logits.softmax(1)[0, 1].item()

    def scores(spec):
        return pytest.approx(load_scorer(spec, "").score(PAIRS), abs=1e-4)

    assert [min(entails(a, b), entails(b, a)) for a, b in PAIRS] == scores(f"nli:{files.nli}")
    before, after = map(list, zip(*PAIRS, strict=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(Path(files.base).parent)  # The library reads meaning into a model's path.
        assert bert_score(after, before, "base", num_layers=2)[2].tolist() == scores(f"bertscore:{files.base}")
    stock = SBERT(model_name=files.encoder)
    cosines = torch.cosine_similarity(*(torch.tensor(stock.encode(side)) for side in (before, after))).tolist()
    assert cosines == scores(f"encoder:{files.encoder}")
    assert cosines[0] == pytest.approx(load_scorer(stock, "").score(PAIRS)[0], abs=1e-4)


@pytest.mark.parametrize("kind", ["nli", "bertscore"])
def test_a_late_edit_of_a_long_text_is_scored(files, kind):
    scorer, start = load_scorer(f"{kind}:{files.nli}", ""), "a " * 2000
    scores = scorer.score(
        [(start + "xxxxxxxx " * 5 + "good", start + "xxxxxxxx " * 5 + word) for word in ("good", "bad")]
    )
    assert scores[0] == 1 > scores[1]
