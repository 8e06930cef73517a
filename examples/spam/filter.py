"""A spam filter that counts words. `textattack` takes the variable `model` from a file like this one."""

from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

rows = pd.read_csv(Path(__file__).with_name("train.csv"))
model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(rows.text, rows.label)
