"""The bounded cache in front of a batched function."""

import pickle

from textattack_a2t.engine.memo import Memo


def test_only_unknown_keys_are_computed_and_the_least_recent_is_dropped():
    memo = Memo(2)
    calls = []

    def upper(keys):
        calls.append("".join(keys))
        return [key.upper() for key in keys]

    assert memo.get("aba", upper) == ["A", "B", "A"]
    assert memo.get("ac", upper) == ["A", "C"]
    assert memo.get("abc", upper) == ["A", "B", "C"]
    assert calls == ["ab", "c", "b"]


def test_one_call_may_ask_for_more_keys_than_are_kept():
    assert Memo(2).get(range(5), lambda keys: [-key for key in keys]) == [0, -1, -2, -3, -4]


def test_a_pickled_or_cleared_memo_is_empty():
    memo = Memo(2)
    memo.get("a", lambda keys: ["old"])
    assert pickle.loads(pickle.dumps(memo)).get("a", lambda keys: ["new"]) == ["new"]
    memo.clear()
    assert memo.get("a", lambda keys: ["new"]) == ["new"]
