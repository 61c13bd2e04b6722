"""What a careful scikit-learn user writes: impute, one-hot, scale, fit, save.

python sklearn_script.py mlp|boosting TRAIN.csv TARGET classify|regress MODEL.pickle
"""

import pickle
import sys
from pathlib import Path

import pandas as pd
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler


def pipeline(peer, x, classify):
    """Ids and free text are dropped, as their author would by hand."""
    numbers = [c for c in x.select_dtypes("number") if not c.endswith("Id")]
    words = [c for c in x.select_dtypes(exclude="number") if x[c].nunique() <= 100]
    if peer == "boosting":
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
        prepare = make_column_transformer((codes, words), ("passthrough", numbers))
        boosting = HistGradientBoostingClassifier if classify else HistGradientBoostingRegressor
        return make_pipeline(
            prepare, boosting(categorical_features=list(range(len(words))) or None, random_state=0)
        )
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), words),
    )
    if classify:
        return make_pipeline(prepare, MLPClassifier(random_state=0))
    return make_pipeline(
        prepare,
        TransformedTargetRegressor(MLPRegressor(random_state=0), transformer=StandardScaler()),
    )


if __name__ == "__main__":
    peer, data, target, task, output = sys.argv[1:]
    x = pd.read_csv(data)
    y = x.pop(target)
    Path(output).write_bytes(pickle.dumps(pipeline(peer, x, task == "classify").fit(x, y)))
