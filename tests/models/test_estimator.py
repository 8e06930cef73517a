"""A scikit-learn estimator's own `predict` has the last word."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.svm import SVC, LinearSVC

from tests.models import spam
from tests.models.estimators import ATTACKED, LABELS, TEXTS, assert_successes_change, on_words
from textattack_a2t import A2TError, attack, robustness

TWO_LABELS = np.array([[label, "film" in text] for text, label in zip(TEXTS, LABELS, strict=True)])
THREE_CLASSES = ["film" if has_film else ("bad", "good")[label] for label, has_film in TWO_LABELS]


def searched(estimator):
    return GridSearchCV(on_words(estimator), {"tfidfvectorizer__binary": [False]}, cv=2)


ESTIMATORS = {
    "probabilities": (on_words(LogisticRegression()), LABELS),
    "margins": (on_words(LinearSVC()), [2 * label - 1 for label in LABELS]),
    "votes": (on_words(SVC(decision_function_shape="ovo")), THREE_CLASSES),
    "one against the rest": (on_words(OneVsRestClassifier(LogisticRegression())), TWO_LABELS),
    "several outputs": (on_words(MultiOutputClassifier(LogisticRegression())), TWO_LABELS),
    "a threshold": (on_words(FixedThresholdClassifier(LogisticRegression(), threshold=0.3)), LABELS),
    "a threshold in a search": (searched(FixedThresholdClassifier(LogisticRegression(), threshold=0.3)), LABELS),
    "two labels in a search": (searched(OneVsRestClassifier(LogisticRegression())), TWO_LABELS),
}


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_every_success_changes_its_own_answer(files, kind):
    estimator, labels = ESTIMATORS[kind]
    estimator.fit(TEXTS, labels)
    assert_successes_change(estimator.predict, attack(estimator, ATTACKED, **files.options))


def test_predict_decides_where_no_earlier_text_showed_that_it_differs():
    class Strict:
        """Flags from 0.3 up. An edit of "cash" takes a text down to 0.4, and one of "bonus" to 0.1."""

        classes_ = np.array(spam.NAMES)
        fit = None

        def predict_proba(self, texts):
            scores = [0.9 if spam.is_spam(text) else 0.4 if "today" in text else 0.1 for text in texts]
            return np.array([[1 - score, score] for score in scores])

        def predict(self, texts):
            return self.classes_[(self.predict_proba(texts)[:, 1] >= 0.3).astype(int)]

    found = spam.evade(Strict(), ["cash today", "a bonus"], protect=["today"])
    assert spam.outcomes(found) == ["failed", "succeeded"]


def test_scores_are_kept_where_they_agree_with_predict(files):
    estimator = searched(LogisticRegression()).fit(TEXTS, LABELS)
    scores = [result.original_result.raw_output for result in attack(estimator, ATTACKED, **files.options)]
    assert np.allclose(scores, estimator.predict_proba(ATTACKED), atol=1e-6)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (LogisticRegression(), "fitted"),
        (LogisticRegression().fit([[0], [1]], [0, 1]), "with its vectorizer"),
        (on_words(MultiOutputClassifier(LogisticRegression())).fit(TEXTS, 2 * TWO_LABELS), "not 0 or 1"),
    ],
)
def test_an_estimator_that_classifies_no_texts_is_refused(estimator, message):
    with pytest.raises(A2TError, match=message):
        spam.evade(estimator)


@pytest.mark.slow
def test_robustness_takes_objects(files, wrapper):
    models = {"t": (wrapper.model, wrapper.tokenizer), "s": on_words(LogisticRegression()).fit(TEXTS, LABELS)}
    report = robustness(models, files.data, attacks=["a2t"], judge="none", aopc_rows=0, num_examples=8, **files.options)
    assert list(report.to_frame().model) == ["t", "s"] and (report.to_frame().success > 0).all()
