"""Estimators for scikit-learn's pipelines and searches. They train as `backprop.fit` does on a table."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError, MissingExtraError
from backprop.fitting import Fitting
from backprop.model import Model
from backprop.settings import Settings
from backprop.tables import chunks, kind
from backprop.tables.reading import read_table
from backprop.tables.table import Column, Table, unique_names

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import check_array, check_consistent_length, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError:
    raise MissingExtraError("backprop.sklearn", "scikit-learn") from None

__all__ = ["MLPClassifier", "MLPRegressor"]


@dataclass(repr=False, eq=False)
class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Each parameter is the option of that name. None leaves it to the size of the data."""

    hidden: Any = None
    activation: Any = None
    beta: Any = None
    init: float | None = None
    ensemble: int | None = None
    rule: str | None = None
    eta: float | None = None
    alpha: float | None = None
    schedule: str | None = None
    epochs: int | None = None
    batch_size: int | str | None = None
    target_error: float | None = None
    weight_decay: float | None = None
    dropout: float | None = None
    bins: int | None = None
    missing: Any = None
    validation: float | None = None
    seed: int | None = None
    engine: str | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, settings = self._table(X, y, sample_weight, reset=True)
        self._keep(Fitting(kind.prepare(chunks.merged(table, settings), settings), settings).run())
        return self

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Self:
        model = getattr(self, "model_", None)
        table, settings = self._table(X, y, sample_weight, model is None, classes)
        problem = chunks.problem_of(
            table, settings, model and model.codec, len(getattr(self, "classes_", ()))
        )
        self._keep(Fitting.one_more_epoch(problem, settings, model).run())
        return self

    def _keep(self, model: Model) -> None:
        history = model.histories[0]
        self.model_, self.n_iter_ = model, history.epochs
        # In float32, a row's answer would differ in its last digits with the rows beside it.
        self._precise = replace(
            model, networks=[n.astype(float) for n in model.networks], histories=()
        )
        self.erms_curve_, self.validation_curve_ = history.erms, history.validation

    def _options(self) -> dict[str, Any]:
        return dict(self.get_params())

    def _targets(self, y: Any, reset: bool, classes: Any) -> Array:
        raise NotImplementedError

    def _inputs(self, X: Any, reset: bool) -> Any:
        """Numbers as an array. A DataFrame with text or dates in it goes on as it is."""
        mixed = hasattr(X, "columns") and any(
            getattr(t, "kind", "O") not in "biuf" for t in X.dtypes
        )
        return validate_data(
            self, X, reset=reset, skip_check_array=mixed, ensure_all_finite="allow-nan"
        )

    def _table(
        self, X: Any, y: Any, weights: Any, reset: bool, classes: Any = None
    ) -> tuple[Table, Settings]:
        if y is None:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        X = self._inputs(X, reset)
        extra = list(self._targets(y, reset, classes).T)
        count = len(extra)
        if weights is not None:
            extra.append(
                chunks.checked_weights(check_array(weights, ensure_2d=False), len(extra[0]))
            )
        check_consistent_length(X, *extra)
        table = read_table(X)
        added = [f"y{n + 1}" if n < count else "sample weight" for n in range(len(extra))]
        names = unique_names([*(column.name for column in table.columns), *added])[-len(added) :]
        columns = (
            Column(name, "number", values.astype(float))
            for name, values in zip(names, extra, strict=True)
        )
        settings = Settings.of(
            **self._options(),
            target=names[:count],
            weight=None if weights is None else names[-1],
            task="classify" if hasattr(self, "classes_") else "regress",
            test=0,
        )
        if settings.alpha and settings.alpha < 0.01:
            warnings.warn(
                "alpha is momentum here. For scikit-learn's L2 penalty, use weight_decay.",
                stacklevel=3,
            )
        return replace(table, columns=(*table.columns, *columns)), settings

    def _outputs(self, X: Any) -> Array:
        check_is_fitted(self, "model_")
        return self._precise.outputs(self._inputs(X, False))


@dataclass(repr=False, eq=False)
class MLPClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Classes from a table, with no scaling, imputing or one-hot needed first.

    The parameters are the options of `backprop train`. `alpha` is momentum, not L2.
    """

    class_weight: str | dict[Any, float] | None = None

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One epoch on these rows. The first call needs all the `classes`, and fixes the scaling."""
        if classes is None and not hasattr(self, "model_"):
            raise DataError("The first call of partial_fit needs all the classes: classes=[...].")
        return self._partial_fit(X, y, sample_weight, classes)

    def _targets(self, y: Any, reset: bool, classes: Any) -> Array:
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_classification_targets(y)
        if reset:
            self.classes_ = np.unique(y if classes is None else classes)
            if len(self.classes_) < 2:
                raise DataError("y has one class only. Telling classes apart takes two.")
        if len(
            unknown := np.setdiff1d(y if classes is None else np.union1d(y, classes), self.classes_)
        ):
            raise DataError(f"{unknown[0]!r} is not among the classes, {self.classes_}.")
        return np.reshape(np.searchsorted(self.classes_, y), (-1, 1))

    def _options(self) -> dict[str, Any]:
        """The model knows each class by its place in `classes_`."""
        options = super()._options()
        if isinstance(self.class_weight, dict):
            places = {label: place for place, label in enumerate(self.classes_.tolist())}
            options["class_weight"] = {places.get(k, k): v for k, v in self.class_weight.items()}
        return options

    def predict_proba(self, X: Any) -> Array:
        outputs = self._outputs(X) + 1e-30
        probabilities = np.zeros((len(outputs), len(self.classes_)))
        probabilities[:, self.model_.labels] = outputs / outputs.sum(axis=1, keepdims=True)
        return probabilities

    def predict_log_proba(self, X: Any) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]  # type: ignore[no-any-return]


class MLPRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """One number or several from a table, with no scaling of inputs or targets needed first.

    The parameters are the options of `backprop train`. `alpha` is momentum, not L2.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """One epoch on these rows. The first call fixes the scaling."""
        return self._partial_fit(X, y, sample_weight)

    def _targets(self, y: Any, reset: bool, classes: Any) -> Array:
        values: Array = check_array(y, ensure_2d=False, dtype=float, input_name="y")
        return values.reshape(len(values), -1)

    def predict(self, X: Any) -> Array:
        outputs = self._outputs(X)
        return self.model_.codec.decode(outputs)
