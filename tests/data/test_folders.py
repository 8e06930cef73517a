import io

import datasets
import pandas as pd
import pytest

from tests.data.helpers import EXPECTED, FRAME, SENTIMENT, as_csv, rows, saved
from textattack_a2t import A2TError, load_dataset


@pytest.mark.parametrize("path", ["{}.csv", "data/{}-00000-of-00001.csv", "{}/0000.csv"])
def test_a_split_is_found_by_its_full_name(tmp_path, path):
    for split in ("validation_matched", "validation_mismatched", "train"):
        (file := tmp_path / path.format(split)).parent.mkdir(exist_ok=True)
        file.write_text(f"text,label\nfrom {split},0\nmore,1\n")
    rows = load_dataset(tmp_path, split="validation_matched")
    assert (len(rows), rows[0][0]["text"]) == (2, "from validation_matched")


def test_folds_are_not_joined_as_shards_are(tmp_path):
    for fold in (tmp_path / "fold1", tmp_path / "fold2"):
        fold.mkdir()
        saved(fold, "train.csv", as_csv())
    with pytest.raises(A2TError, match="several files for one split"):
        load_dataset(tmp_path)


def test_objects_and_folders_of_splits(tmp_path):
    whole = datasets.Dataset.from_pandas(FRAME)
    splits = datasets.DatasetDict(train=whole.select([0]), test=whole)
    splits.save_to_disk(tmp_path / "saved")
    (tmp_path / "hub/data").mkdir(parents=True)
    for name, part in (("train-0-of-1", FRAME[:1]), ("test-0-of-2", FRAME[:3]), ("test-1-of-2", FRAME[3:])):
        part.to_parquet(tmp_path / f"hub/data/{name}.parquet", index=False)
    for source in (FRAME.set_axis(range(9, 2, -1)), whole, splits, tmp_path / "saved", tmp_path / "hub"):
        assert rows(load_dataset(source, SENTIMENT)) == EXPECTED
    assert rows(load_dataset(tmp_path / "hub", SENTIMENT, split="train")) == EXPECTED[:1]
    with pytest.raises(A2TError, match=r"no split 'dev'.*\['test', 'train'\]"):
        load_dataset(tmp_path / "hub", split="dev")
    FRAME.to_csv(tmp_path / "hub/test.csv")
    with pytest.raises(A2TError, match="several files for one split"):
        load_dataset(tmp_path / "hub")
    with pytest.raises(A2TError, match="row 3: 'text' is missing"):
        load_dataset(pd.read_csv(io.StringIO(as_csv())))
