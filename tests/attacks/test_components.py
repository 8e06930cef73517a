"""Our components beside TextAttack's, in attacks put together from parts."""

import pytest
import textattack
import torch
from sentence_transformers import SentenceTransformer
from textattack.constraints import Constraint
from textattack.constraints.pre_transformation import RepeatModification, StopwordModification
from textattack.goal_functions import TargetedClassification, UntargetedClassification
from textattack.search_methods import GreedyWordSwapWIR
from textattack.shared import AttackedText
from textattack.transformations import CompositeTransformation, WordSwapNeighboringCharacterSwap

import textattack_a2t as a2t
from tests import tiny
from textattack_a2t.bridge.results import outcome_of
from textattack_a2t.engine.victims.transformer import TransformerVictim

ROWS = tiny.reviews(20)


def passes(constraint, text, index, word):
    original = AttackedText(text)
    edited = original.replace_word_at_index(index, word)
    edited.attack_attrs["last_transformation"] = a2t.SynonymSwap(tiny.SYNONYMS)
    return constraint(edited, original), edited.attack_attrs.get("similarity_score")


def test_a_third_party_constraint_is_obeyed_and_costs_no_batching(wrapper, monkeypatch):
    class NeverFine(Constraint):
        def _check_constraint(self, text, reference):
            return "fine" not in text.words

    sizes, logits = [], TransformerVictim.logits
    monkeypatch.setattr(TransformerVictim, "logits", lambda self, rows: sizes.append(len(rows)) or logits(self, rows))
    constraints = [RepeatModification(), StopwordModification(), NeverFine(True)]
    swap = a2t.SynonymSwap({"good": ["fine"], "dull": ["odd"]})
    attack = textattack.Attack(UntargetedClassification(wrapper), constraints, swap, a2t.GradientRankedSearch())
    texts = " ".join(result.perturbed_text() for result in tiny.run_attack(attack, ROWS))
    assert "odd" in texts
    assert "fine" not in texts
    assert sizes[0] == len(ROWS)


def test_our_search_with_stock_swaps_and_another_goal(wrapper):
    swaps = CompositeTransformation(
        [WordSwapNeighboringCharacterSwap(random_one=False), a2t.SynonymSwap(tiny.SYNONYMS)]
    )
    goal = TargetedClassification(wrapper, target_class=0)
    results = tiny.run_attack(textattack.Attack(goal, [RepeatModification()], swaps, a2t.GradientRankedSearch()), ROWS)
    successes = [result.perturbed_text() for result in results if outcome_of(result) == "succeeded"]
    assert set(wrapper(successes).argmax(1).tolist()) == {0}


@pytest.mark.parametrize("masked", [False, True])
def test_our_parts_under_a_stock_search(files, wrapper, masked):
    constraints = [
        RepeatModification(),
        a2t.KeepStopWords(),
        a2t.AttackColumns(),
        a2t.EditCap(0, min_edits=1),
        a2t.SamePartOfSpeech("portable"),
        a2t.SentenceSimilarity(files.encoder, 0.5),
    ]
    swap = a2t.MaskedLMSwap(files.masked_lm) if masked else a2t.SynonymSwap(tiny.SYNONYMS)
    attack = textattack.Attack(UntargetedClassification(wrapper), constraints, swap, GreedyWordSwapWIR("delete"))
    results = tiny.run_attack(attack, ROWS)
    assert "succeeded" in map(outcome_of, results)
    assert max(r.original_result.attacked_text.words_diff_num(r.perturbed_result.attacked_text) for r in results) == 1


@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_similarity_is_the_encoders_own_cosine(files, pooling):
    encoder = SentenceTransformer(files.encoder)
    encoder[1] = type(encoder[1])(32, pooling_mode=pooling)
    vectors = encoder.encode(["The film was good.", "The film was bad."], normalize_embeddings=True)
    cosine = float(vectors[0] @ vectors[1])
    for margin in (-1e-5, 1e-5):
        accepted, score = passes(a2t.SentenceSimilarity(encoder, cosine + margin), "The film was good.", 3, "bad")
        assert (accepted, score) == (margin < 0, pytest.approx(cosine, abs=2e-6))


@pytest.mark.parametrize("index", [0, 31, 150, 399])
def test_no_edit_of_a_long_text_escapes_the_encoder(files, index):
    accepted, score = passes(a2t.SentenceSimilarity(files.encoder, 0.99999), "the film was good " * 100, index, "awful")
    assert not accepted
    assert score < 0.9999


@pytest.mark.parametrize("tagger", ["portable", "nltk"])
def test_part_of_speech(files, tagger):
    constraint = a2t.SamePartOfSpeech(tagger)
    assert passes(constraint, "the film was good", 1, "movie")[0]
    assert not passes(constraint, "the film was good", 1, "quickly")[0]


@pytest.mark.slow
def test_part_of_speech_with_a_flair_tagger(tmp_path):
    pytest.importorskip("flair")
    from flair.data import Dictionary, Sentence
    from flair.embeddings import OneHotEmbeddings
    from flair.models import SequenceTagger

    gold = {"the": "DET", "film": "NOUN", "movie": "NOUN", "quickly": "ADV"}
    words, tags, sentence = Dictionary(), Dictionary(add_unk=False), Sentence(list(gold))
    for token in sentence:
        words.add_item(token.text)
        tags.add_item(gold[token.text])
        token.add_label("upos", gold[token.text])
    torch.manual_seed(0)
    tagger = SequenceTagger(OneHotEmbeddings(words, embedding_length=8), tags, "upos", use_rnn=False, use_crf=False)
    optimizer = torch.optim.Adam(tagger.eval().parameters(), 0.1)
    for _ in range(30):
        tagger.forward_loss([sentence])[0].backward()
        optimizer.step()
        optimizer.zero_grad()
        sentence.clear_embeddings()
    tagger.save(tmp_path / "tagger.pt")

    constraint = a2t.SamePartOfSpeech(str(tmp_path / "tagger.pt"))
    assert passes(constraint, "the film", 1, "movie")[0]
    assert not passes(constraint, "the film", 1, "quickly")[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_similarity": 90}, "min_similarity"),
        ({"max_modification_rate": 10}, "max_modification_rate"),
        ({"assets": "best"}, "auto, paper or portable"),
        ({"sentence_encoder": "no/such-model"}, "sentence_encoder"),
        ({"pos_tagger": "spacy"}, "pos_tagger"),
        ({"synonyms": "missing.json"}, "`synonyms`"),
    ],
)
def test_a_bad_option_names_its_keyword(wrapper, build, options, message):
    with pytest.raises(a2t.A2TError, match=message):
        build(wrapper, **options)
