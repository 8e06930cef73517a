import pytest

from tests.data.helpers import rows, saved, within
from textattack_a2t import A2TError, load_dataset


def test_in_a_tsv_without_quoting_quotation_marks_are_text(tmp_path):
    texts = ['"Half a quote', "plain", 'the other half"', '"Whole", he said']
    for count in (3, 4):
        file = saved(tmp_path, "a.tsv", "text\tlabel\n" + "".join(f"{text}\t1\n" for text in texts[:count]))
        assert rows(load_dataset(file)) == [(text, 1) for text in texts[:count]]


@pytest.mark.parametrize("header", ["", "label;text\n"])
def test_another_quotation_mark(tmp_path, header):
    lines = "sport;'It ran late; nobody left.'\narts;A new novel is out.\nsport;'He said \"it''s over\"; we went.'\n"
    file = saved(tmp_path, "a.csv", header + lines + "arts;The show opens in May.\n")
    with pytest.raises(A2TError, match="--quote-char"):
        load_dataset(file)
    found = rows(load_dataset(file, quote_char="'"))
    assert found[::2] == [("It ran late; nobody left.", 1), ('He said "it\'s over"; we went.', 1)]


def test_no_quotation_mark(tmp_path):
    file = saved(tmp_path, "a.csv", 'text,label\n"Alien" is great,1\n')
    with pytest.raises(A2TError, match="--quote-char"):
        load_dataset(file)
    assert rows(load_dataset(file, quote_char="none")) == [('"Alien" is great', 1)]
    with pytest.raises(A2TError, match="--quote-char is 'ab'"):
        load_dataset(file, quote_char="ab")


def test_a_mark_that_is_never_closed_does_not_swallow_the_file(tmp_path, short_cells):
    file = saved(tmp_path, "a.csv", 'text,label\ngood,1\n"a,1\n' + "some words of a text,1\n" * 100_000)
    with within(2), pytest.raises(A2TError, match=r"line 3: a cell is over the limit.*close the quotation mark"):
        load_dataset(file)
