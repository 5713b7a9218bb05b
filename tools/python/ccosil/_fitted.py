"""What every fitted estimator does with its model."""

from itertools import zip_longest
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._explanations import Explanation, convert_explanation
from ._inputs import (
    Array,
    Rows,
    convert_array,
    convert_to_tensor,
    emit_warnings,
    export_arrow_stream,
)

DIRECT_DTYPES = (np.dtype(np.float64), np.dtype(np.float32))


class ModelEstimator(BaseEstimator):
    """An estimator around one model of the library."""

    n_features_in_: int
    _model: _native.Model
    _label_by_name: dict[str, Any]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def _get_model(self) -> _native.Model:
        if "_model" not in vars(self):
            check_is_fitted(self)
        return self._model

    def _set_model(self, model: _native.Model, label_by_name: dict[str, Any]) -> None:
        self._model, self._label_by_name = model, label_by_name

    def _read_training_rows(
        self, X: Rows, labels: _native.Labels | None, parameters: dict[str, Any]
    ) -> tuple[_native.Table, _native.Labels]:
        if (stream := export_arrow_stream(X)) is not None:
            table, labels, read_warnings = _native.read_arrow(stream, labels, parameters)
            emit_warnings(read_warnings)
            return table, labels
        table = _native.apply_read_options(convert_array(X), parameters)
        return table, labels or _native.Labels.create_absent(table.row_count)

    def _record_input(self, X: Rows) -> None:
        """Sets `n_features_in_` and `feature_names_in_`."""
        if (names := getattr(getattr(X, "schema", None), "names", None)) and not callable(names):
            self.n_features_in_, self.feature_names_in_ = len(names), np.array(names, dtype=object)
        else:
            validate_data(self, X, skip_check_array=True)

    def _read_rows(self, X: Rows, model: _native.Model) -> tuple[_native.Table, list[str]]:
        """The rows under the schema of `model`, and the cells of its ID column if they have it."""
        # scikit-learn's checks would take longer than a prediction for one row.
        if (
            type(X) is np.ndarray
            and X.shape[1:] == (self.n_features_in_,)
            and X.dtype in DIRECT_DTYPES
        ):
            return _native.Table.from_array(np.ascontiguousarray(X)), []
        if (stream := export_arrow_stream(X)) is not None:
            return model.read_arrow(stream)
        table = convert_array(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return table, []

    def _read_queries(self, X: Rows) -> _native.Table:
        model = self._get_model()
        table, _ = self._read_rows(X, model)
        if input_warnings := model.validate(table):
            emit_warnings(input_warnings)
        return table

    def _get_label(self, outcome: str | float) -> object:
        if self._get_model().is_regression:
            return float(outcome)
        return self._label_by_name.get(str(outcome), outcome)

    def kneighbors(
        self, X: Rows, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Array, Array] | Array:
        """The distances to each row's nearest cases, and their training rows from 0.

        Both have shape `(rows, n_neighbors)`. The default is 10 neighbours.
        """
        distances, indices = self._get_model().search(self._read_queries(X), n_neighbors)
        return (distances.numpy(), indices.numpy()) if return_distance else indices.numpy()

    def get_ids(self, indices: ArrayLike) -> Array:
        """The case IDs, as text, for `indices` from `kneighbors`."""
        ids = self._get_model().get_ids(convert_to_tensor(indices))
        return np.array(ids, dtype=object).reshape(np.shape(indices))

    def score_novelty(self, X: Rows) -> Array:
        """From 0 to 1: the fraction of ordinary rows that are nearer to the cases than each row."""
        model = self._get_model()
        return model.score_novelty(self._read_rows(X, model)[0])

    def explain(
        self, X: Rows, case_count: int | None = None, column_count: int | None = None
    ) -> list[Explanation]:
        """Each row's contributions by column, and up to `case_count` cases on each side.

        A case shows its cells in the `column_count` columns that contribute the most.
        """
        parts = self._get_model().explain(self._read_queries(X), case_count, column_count)
        return [
            convert_explanation(row, prediction, rival, self._get_label)
            for row, prediction, rival in zip_longest(*parts)
        ]

    def compute_column_importance(self) -> dict[str, float]:
        """Each column's fraction of the effect on the predictions, in descending order."""
        return dict(self._get_model().compute_column_importance())

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file that C++ and the command line read. It holds the training rows."""
        self._get_model().save(path)

    @classmethod
    def load(cls, path: str | PathLike[str], device: str = "cpu", exact: bool = False) -> Self:
        """A fitted estimator from a model file. Its parameters are the defaults.

        `exact` drops the index of a large model, so that every query scans all the cases.
        """
        model = _native.Model.load(path, device, exact)
        estimator = cls()
        kind = estimator.__sklearn_tags__().estimator_type
        if kind in ("classifier", "regressor") and model.is_regression != (kind == "regressor"):
            raise ValueError(f"the model in {path} is not a {kind}")
        columns, names = model.column_names, model.class_names
        estimator.n_features_in_ = len(columns)
        if all(columns):
            estimator.feature_names_in_ = np.array(columns, dtype=object)
        are_integers = all(name.removeprefix("-").isdecimal() for name in names) and all(
            str(int(name)) == name for name in names
        )
        estimator._set_model(model, {name: int(name) if are_integers else name for name in names})
        return estimator


class ModelClassifier(ClassifierMixin, ModelEstimator):
    """Maps the model's classes, which are text, to the labels of `y`."""

    # Filled on first use, because listing the classes merges any added cases.
    _label_cache: list[Array]

    def _set_model(self, model: _native.Model, label_by_name: dict[str, Any]) -> None:
        super()._set_model(model, label_by_name)
        self._label_cache = []

    def _get_model_labels(self) -> Array:
        """The label of each of the model's classes, in its order."""
        model = self._get_model()
        if not self._label_cache:
            labels = [self._label_by_name.get(name, name) for name in model.class_names]
            self._label_cache.append(np.array(labels))
        return self._label_cache[0]

    @property
    def classes_(self) -> Array:
        """The sorted labels."""
        return np.sort(self._get_model_labels())

    def predict(self, X: Rows) -> Array:
        """Each row's likeliest class."""
        codes = self._get_model().predict(self._read_queries(X))
        labels: Array = self._get_model_labels()[codes]
        return labels

    def predict_proba(self, X: Rows) -> Array:
        """The probabilities, of shape `(rows, classes)`, in the order of `classes_`."""
        return self._sort_classes(self._get_model().predict_probabilities(self._read_queries(X)))

    def _sort_classes(self, values: Array) -> Array:
        """Moves each column from the model's class order to that of `classes_`."""
        classes = self.classes_
        result = np.zeros((len(values), len(classes)), values.dtype)
        result[:, np.searchsorted(classes, self._get_model_labels())] = values
        return result
