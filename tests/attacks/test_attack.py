"""The recipes, through TextAttack's `Attack` and `Attacker`."""

import pickle
from collections import OrderedDict

import pytest
import textattack
import torch
from textattack.models.wrappers import HuggingFaceModelWrapper, PyTorchModelWrapper

from tests import tiny
from textattack_a2t import A2TMLM, A2TError
from textattack_a2t.bridge.results import outcome_of
from textattack_a2t.engine.victims.transformer import TransformerVictim

ROWS = [*tiny.reviews(30), ("the film was good .", 0)]


def edits(result):
    return len(result.perturbed_result.attacked_text.attack_attrs["modified_indices"])


def test_successes_fool_the_model_and_failures_do_not(wrapper, build):
    attack = build(wrapper)
    assert type(attack) is textattack.Attack
    results = tiny.run_attack(attack, ROWS)
    assert {"succeeded", "failed", "skipped"} <= set(map(outcome_of, results))
    for result, (text, label) in zip(results, ROWS, strict=True):
        assert result.original_text() == text
        wrong = wrapper([result.perturbed_text()]).argmax().item() != label
        assert wrong == (outcome_of(result) in ("succeeded", "skipped"))
        assert "quickly" not in result.perturbed_text()  # It is no noun.


def test_rows_share_batches_and_nothing_depends_on_that(wrapper, build, monkeypatch):
    attack, sizes, logits = build(wrapper), [], TransformerVictim.logits
    monkeypatch.setattr(TransformerVictim, "logits", lambda self, rows: sizes.append(len(rows)) or logits(self, rows))
    together = tiny.digest(tiny.run_attack(attack, ROWS))
    assert sizes[0] == len(ROWS)
    assert sum(sizes) == sum(queries for _, _, queries in together)
    assert tiny.digest(attack.attack(*row) for row in ROWS) == together
    assert tiny.digest(tiny.run_attack(attack, ROWS[::-1]))[::-1] == together
    attack.goal_function.batch_size = 2
    sizes.clear()
    assert tiny.digest(tiny.run_attack(attack, ROWS)) == together
    assert max(sizes) == 2


@pytest.mark.parametrize("budget", [1, 2, 5])
def test_the_budget_is_never_exceeded_and_running_out_is_no_failure(wrapper, build, budget):
    free = tiny.run_attack(build(wrapper), ROWS)
    limited = tiny.run_attack(build(wrapper), ROWS, query_budget=budget)
    assert max(result.num_queries for result in limited) == budget
    for whole, cut in zip(free, limited, strict=True):
        if whole.num_queries <= budget:
            assert outcome_of(cut) == outcome_of(whole)
        else:
            assert outcome_of(cut) in ("out_of_budget", "succeeded")
    assert "out_of_budget" in map(outcome_of, limited)


@pytest.mark.parametrize(("rate", "cap"), [(0.0, 4), (0.1, 5), (0.15, 8)])
def test_the_edit_cap(wrapper, build, rate, cap):
    attack = build(wrapper, max_modification_rate=rate, synonyms={"film": ["movie", "picture", "plot", "tale", "cast"]})
    attack.goal_function._get_score = lambda output, text: len(text.attack_attrs["modified_indices"])
    text = "film was good " * 16  # 48 words
    assert edits(attack.attack(text, wrapper([text]).argmax().item())) == cap


def test_rows_with_nothing_to_edit_are_counted_apart(wrapper, build, tmp_path, capsys):
    texts = ["", "  ", "10/10", ":)", "It was NOT.", "zebra"]
    rows = [(text, wrapper([text]).argmax().item()) for text in texts]
    logs = {"log_to_csv": str(tmp_path / "a.csv"), "log_to_txt": str(tmp_path / "a.txt")}
    assert set(map(outcome_of, tiny.run_attack(build(wrapper), rows, **logs))) == {"not_attackable"}
    assert "Of the failed, not attackable: | 6" in " ".join(capsys.readouterr().out.split())


def test_only_swapped_words_change(wrapper, build):
    frame = "The U.K. cut wasn’t <b>{}</b>...  cafe\u0301 🎬 <SPLIT> [MASK]"
    attack = build(wrapper, synonyms={"good": ["bad"]})
    attack.goal_function._get_score = lambda output, text: len(text.attack_attrs["modified_indices"])
    result = attack.attack(frame.format("GOOD"), wrapper([frame.format("GOOD")]).argmax().item())
    assert result.perturbed_text() == frame.format("BAD")


@pytest.mark.parametrize(("columns", "edited"), [(None, {1}), (["a"], {0}), (["a", "b"], {0, 1})])
def test_which_columns_of_a_pair_are_edited(wrapper, build, columns, edited):
    attack = build(wrapper, attack_columns=columns, synonyms={"film": ["movie"]})
    attack.goal_function._get_score = lambda output, text: len(text.attack_attrs["modified_indices"])
    pair = ("the film was bad", "the film was bad")
    result = attack.attack(OrderedDict(zip("ab", pair, strict=True)), wrapper([pair]).argmax().item())
    assert {
        i for i, text in enumerate(result.perturbed_result.attacked_text.tokenizer_input) if "movie" in text
    } == edited


@pytest.mark.slow
def test_a_huge_text_costs_what_the_victim_reads(wrapper, build):
    head = "the film was good and " * 200
    label = wrapper([head]).argmax().item()
    short, huge = (build(wrapper).attack(head + "good " * count, label) for count in (0, 50_000))
    assert huge.num_queries == short.num_queries > 1
    assert huge.perturbed_text() == short.perturbed_text() + "good " * 50_000
    assert max(huge.perturbed_result.attacked_text.attack_attrs["modified_indices"]) < tiny.LENGTH


def test_an_attack_can_be_sent_to_a_worker_process(wrapper, build):
    attack = build(wrapper)
    clone = pickle.loads(pickle.dumps(attack))
    assert tiny.digest(tiny.run_attack(clone, ROWS)) == tiny.digest(tiny.run_attack(attack, ROWS))


def test_a2t_mlm(files, wrapper):
    options = {"sentence_encoder": files.encoder, "pos_tagger": "portable", "min_similarity": 0.5}
    attack = A2TMLM.build(wrapper, masked_lm=files.masked_lm, **options)
    results = tiny.run_attack(attack, ROWS)
    assert "succeeded" in map(outcome_of, results)
    assert tiny.digest(attack.attack(*row) for row in ROWS[:8]) == tiny.digest(results[:8])


def test_nan_stops_the_run_and_names_the_row(wrapper, build):
    wrapper.model.get_input_embeddings().weight.data[wrapper.tokenizer.vocab["z"]] = torch.nan
    with pytest.raises(A2TError, match=r"row at index 2.*NaN"):
        tiny.run_attack(build(wrapper), [*ROWS[:2], ("z", 1)])


def test_bfloat16_weights_are_attacked_as_they_are(wrapper, build):
    wrapper.model.bfloat16()
    assert "succeeded" in map(outcome_of, tiny.run_attack(build(wrapper), ROWS))
    assert wrapper.model.dtype == torch.bfloat16


def test_one_logit_is_two_classes(wrapper, build):
    expected = list(map(outcome_of, tiny.run_attack(build(wrapper), ROWS)))
    two, wrapper.model.classifier = wrapper.model.classifier, torch.nn.Linear(32, 1)
    wrapper.model.classifier.load_state_dict({name: p[1:] - p[:1] for name, p in two.state_dict().items()})
    assert list(map(outcome_of, tiny.run_attack(build(wrapper), ROWS))) == expected


def test_a_plain_torch_model(build):
    class Bag(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.words = torch.nn.Embedding.from_pretrained(torch.tensor([[0.0, 0], [0, 1.5], [2, 0]]))

        def forward(self, ids):
            return self.words(ids).sum(1)

    def tokenize(texts):
        return [[{"good": 1, "fine": 2}.get(word, 0) for word in [*text.split(), *"......"][:6]] for text in texts]

    result = build(PyTorchModelWrapper(Bag(), tokenize)).attack("the film was good", 1)
    assert (outcome_of(result), result.perturbed_text()) == ("succeeded", "the film was fine")


def test_a_custom_wrapper_has_the_last_word(wrapper, build):
    class Stubborn(HuggingFaceModelWrapper):
        def __call__(self, texts):
            return torch.tensor([[0.1, 0.9]] * len(texts))

    results = tiny.run_attack(build(Stubborn(wrapper.model, wrapper.tokenizer)), ROWS)
    assert set(map(outcome_of, results)) == {"failed", "skipped"}
