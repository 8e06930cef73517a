from types import SimpleNamespace

import pytest
import textattack

import textattack_a2t
from textattack_a2t.plugin import registration, stopwords


def test_recipes_are_registered_and_stock_is_still_there():
    names = textattack.attack_args.ATTACK_RECIPE_NAMES
    assert [eval(names[name]) for name in ("a2t", "a2t-mlm", "a2t-stock")] == [
        textattack_a2t.A2T,
        textattack_a2t.A2TMLM,
        textattack.attack_recipes.A2TYoo2021,
    ]


@pytest.mark.parametrize("seam", registration.SEAMS)
def test_without_a_seam_textattack_is_left_alone(seam):
    fake = SimpleNamespace()
    for path in registration.SEAMS:
        owner = fake
        for name in path.split(".")[: -1 if path == seam else None]:
            owner = vars(owner).setdefault(name, SimpleNamespace())
    before = repr(fake)
    with pytest.warns(UserWarning, match=f"is off.*{seam}"):
        registration.register(fake)
    assert repr(fake) == before
    assert registration._exists(textattack, seam)


def test_the_users_own_stop_words_win_and_only_english_is_supplied():
    def missing(language):
        raise LookupError(language)

    assert stopwords._Fallback(SimpleNamespace(words=lambda _: ["own"])).words("english") == ["own"]
    assert "not" in stopwords._Fallback(SimpleNamespace(words=missing)).words("english")
    with pytest.raises(LookupError):
        stopwords._Fallback(SimpleNamespace(words=missing)).words("italian")


def test_public_names():
    assert all(getattr(textattack_a2t, name).__doc__ for name in textattack_a2t.__all__)
    assert issubclass(textattack_a2t.Trainer, textattack.Trainer)
