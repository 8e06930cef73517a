"""`textattack eval` and `textattack peek-dataset`."""


def test_eval_and_peek_read_our_files(cli, files, log):
    cli("eval", "--model-from-huggingface", files.victim, "--dataset-from-file", files.data, "-n", -1)
    cli("peek-dataset", "--dataset-from-file", files.data)
    assert "Correct 40/40" in log.text
    assert "Found 2 distinct outputs" in log.text
