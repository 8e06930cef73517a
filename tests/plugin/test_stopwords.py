from types import SimpleNamespace

import pytest

from textattack_a2t.plugin import stopwords


def test_the_users_own_stop_words_win_and_only_english_is_supplied():
    def missing(language):
        raise LookupError(language)

    assert stopwords._Fallback(SimpleNamespace(words=lambda _: ["own"])).words("english") == ["own"]
    assert "not" in stopwords._Fallback(SimpleNamespace(words=missing)).words("english")
    with pytest.raises(LookupError):
        stopwords._Fallback(SimpleNamespace(words=missing)).words("italian")
