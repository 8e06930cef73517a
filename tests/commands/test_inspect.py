"""`textattack eval` and `textattack peek-dataset`."""

import errno
import json
import pickle
import queue
import random
import re
import shutil
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import textattack
import torch
import transformers
from textattack.loggers import AttackLogManager
from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny
from tests.commands.runs import FULL, LOGS, RESUME, at_row, edit_model, interrupt, logs
from textattack_a2t.engine.session import Session
from textattack_a2t.plugin.registration import NAMES


def test_eval_and_peek_read_our_files(cli, files, log):
    cli("eval", "--model-from-huggingface", files.victim, "--dataset-from-file", files.data, "-n", -1)
    cli("peek-dataset", "--dataset-from-file", files.data)
    assert "Correct 40/40" in log.text
    assert "Found 2 distinct outputs" in log.text
