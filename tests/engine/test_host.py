"""What spares the host and keeps a device busy."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests import tiny
from tests.attacks.test_properties import TEXTS
from tests.engine.test_victim import PAIRS
from textattack_a2t import A2TError
from textattack_a2t.assets.models import load_encoder
from textattack_a2t.engine.runtime import Runtime, packed, products, splicing
from textattack_a2t.engine.runtime.batching import Tokens, tokens_of
from textattack_a2t.engine.scheduler import Job, Later, Scheduler, ask
from textattack_a2t.engine.victims.transformer import TransformerVictim

TOKENIZER = tiny.wordpiece()


@given(st.lists(st.tuples(TEXTS), min_size=1) | st.lists(st.tuples(TEXTS, TEXTS), min_size=1), st.integers(4, 80))
def test_spliced_tokens_are_the_tokenizers(rows, limit):
    assert splicing.Splicer(TOKENIZER).splices
    assert splicing.Splicer(TOKENIZER).tokens(rows, limit) == tokens_of(splicing.encode(TOKENIZER, rows, limit))


@pytest.mark.parametrize(
    "change",
    [
        lambda tokenizer: tokenizer.add_tokens(["good film"]),
        lambda tokenizer: tokenizer.add_tokens(["zebra"]),
        lambda tokenizer: setattr(tokenizer.backend_tokenizer.normalizer, "lowercase", False),
        lambda tokenizer: setattr(tokenizer, "truncation_side", "left"),
        lambda tokenizer: setattr(tokenizer, "model_input_names", ["input_ids"]),
    ],
)
def test_a_changed_tokenizer_is_followed(change):
    tokenizer, rows = tiny.wordpiece(), [("zebra good film Was not a bad story at all",)]
    before = splicing.Splicer(tokenizer).tokens(rows, 12)
    change(tokenizer)
    assert splicing.Splicer(tokenizer).tokens(rows, 12) == tokens_of(splicing.encode(tokenizer, rows, 12)) != before


def test_batches_shrink_until_they_fit():
    rows, sizes = [Tokens([n] * 10) for n in range(20)], []

    def run(batch, room=3):
        if len(batch) > room:
            raise torch.cuda.OutOfMemoryError
        sizes.append(len(batch))
        return [row.ids[0] for row in batch]

    runtime = Runtime(None)
    assert runtime.in_batches(run, rows) == list(range(20))
    assert set(sizes) == {2}
    with pytest.raises(A2TError, match="no memory left for one text of 10 tokens"):
        Runtime(None).in_batches(lambda batch: run(batch, 0), rows)


def test_searches_move_on_while_a_device_works():
    events = []

    def service(name):
        def start(items):
            events.append(f"start {name}")
            return Later(lambda: events.append(f"wait {name}") or [item + 1 for item in items])

        return start

    def search(first, second, value):
        [value] = yield from ask(first, [value])
        return (yield from ask(second, [value]))[0]

    a, b = service("a"), service("b")
    jobs = [Job(search(*pair, 10 * n), 1) for n, pair in enumerate([(a, b), (b, a), (a, b)])]
    assert list(Scheduler(jobs, capacity=9)) == [2, 12, 22]
    assert events[:4] == ["start a", "start b", "wait a", "start b"]


def test_the_encoder_gives_the_same_vectors_padded(files, monkeypatch):
    encoder, texts = load_encoder(files.encoder), [text for text, _ in tiny.reviews(6)]
    monkeypatch.setattr(packed, "supports", lambda model: False)
    assert encoder._is_mean_pooled()
    torch.testing.assert_close(
        encoder.embed(texts), torch.tensor(encoder.model.encode(texts, normalize_embeddings=True))
    )


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_onednn_gives_the_same_outputs_and_gradients(monkeypatch):
    model, tokenizer = tiny.untrained("bert")
    victim, found = TransformerVictim(model, tokenizer), []
    monkeypatch.setattr(products, "SMALL", 0)
    for used in (False, True):
        monkeypatch.setattr(products, "USE_ONEDNN", used)
        with torch.profiler.profile() as profile:
            gradients = torch.autograd.grad(victim.forward(PAIRS).square().sum(), model.parameters(), allow_unused=True)
            found.append([victim.predict(PAIRS), *(gradient for gradient in gradients if gradient is not None)])
        assert any("mkldnn_linear" in event.key for event in profile.key_averages()) == used
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_answers_come_back_from_a_gpu():
    rows = torch.randn(5, 3, device="cuda")
    assert torch.equal(torch.from_numpy(Runtime(None).fetched(rows).wait()), rows.cpu().double())


@given(
    st.lists(st.sampled_from(["good", "Film", " ", ". ", ".", "naïve", "\u200b", "[SEP]", "\n", "日本"]), min_size=1)
)
def test_long_texts_and_the_places_of_tokens_are_spliced_exactly(pieces):
    row, splicer = ("".join(pieces) * 40,), splicing.Splicer(TOKENIZER)
    expected = splicing.encode(TOKENIZER, [row], 500)
    assert splicer.tokens([row], 500) == tokens_of(expected)
    assert list(splicer.spans(row, 500)) == list(enumerate(expected.encodings[0].offsets))[1:-1]
