import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from backprop.sklearn import MLPClassifier, MLPRegressor

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(600, 4))
Y = 3 + X[:, 0] * X[:, 1]


@parametrize_with_checks([MLPClassifier(), MLPRegressor()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_search_over_a_pipeline_finds_the_network_that_can_learn():
    pipeline = make_pipeline(StandardScaler(), MLPRegressor(epochs=40))
    search = GridSearchCV(pipeline, {"mlpregressor__hidden": [1, (16, 16)]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"mlpregressor__hidden": (16, 16)}
    assert pickle.loads(pickle.dumps(search)).score(X, Y) > 0.9


def test_a_raw_dataframe():
    frame = pd.read_csv(Path(__file__).parents[1] / "examples" / "penguins.csv")
    frame = frame.sample(frac=1, random_state=0)  # in the file, the sexes alternate
    y = frame.pop("species")
    assert MLPClassifier().fit(frame[::2], y[::2]).score(frame[1::2], y[1::2]) > 0.96


def test_a_stream_whose_first_chunk_has_one_class():
    y, model = np.where(Y > 3, "high", "low"), MLPClassifier()
    model.partial_fit(X[y == "low"][:20], ["low"] * 20, classes=["low", "high"])
    for start in np.tile(np.arange(0, 500, 50), 8):
        model.partial_fit(X[start : start + 50], y[start : start + 50])
    assert model.score(X[500:], y[500:]) > 0.85
    with pytest.raises(ValueError, match="not among the classes"):
        model.partial_fit(X[:1], ["other"])


def test_partial_fit_goes_on_from_fit():
    model = MLPRegressor(epochs=30).fit(X, Y)
    before = model.predict(X)
    assert model.partial_fit(X, Y).score(X, Y) > 0.9
    assert not np.array_equal(model.predict(X), before)


def test_an_alpha_that_looks_like_l2_is_pointed_out():
    with pytest.warns(UserWarning, match="alpha is momentum"):
        MLPRegressor(alpha=1e-4, epochs=1).fit(X, Y)
