"""The parameters and the training that the batch estimators share."""

import sys
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from . import _native
from ._fitted import ModelEstimator
from ._inputs import (
    Rows,
    convert_ids,
    convert_to_tensor,
    convert_to_vector,
    emit_warnings,
    format_class,
)


def print_progress(epoch: int, epoch_count: int, loss: float) -> None:
    print(f"epoch {epoch} of {epoch_count}: loss {loss:.4g}", file=sys.stderr)


class TrainableEstimator(ModelEstimator):
    """An estimator that learns a similarity, and keeps the training rows as its cases.

    Each parameter is the command line's option of that name, and None is the library's default.
    `random_state` is the seed, and `verbose` prints each epoch's loss. `id`, `ignore`, `include`,
    `categorical` and `datetime` name columns of a table.
    """

    def __init__(
        self,
        *,
        preset: str | None = None,
        embedding: str | None = None,
        distance: str | None = None,
        rank: int | None = None,
        objective: str | None = None,
        energy: str | None = None,
        loss: str | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        penalty: float | None = None,
        classifier: str | None = None,
        k: int | None = None,
        exact: bool | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        time: str | None = None,
        time_limit: float | None = None,
        id: str | None = None,
        ignore: Sequence[str] | None = None,
        include: Sequence[str] | None = None,
        categorical: Sequence[str] | None = None,
        datetime: Sequence[str] | None = None,
        missing: Sequence[str] | None = None,
        device: str | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: bool = False,
    ) -> None:
        self.preset = preset
        self.embedding = embedding
        self.distance = distance
        self.rank = rank
        self.objective = objective
        self.energy = energy
        self.loss = loss
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.penalty = penalty
        self.classifier = classifier
        self.k = k
        self.exact = exact
        self.class_weight = class_weight
        self.time = time
        self.time_limit = time_limit
        self.id = id
        self.ignore = ignore
        self.include = include
        self.categorical = categorical
        self.datetime = datetime
        self.missing = missing
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def _convert_labels(self, y: ArrayLike, column: str) -> tuple[_native.Labels, dict[str, Any]]:
        """The library's labels, and the Python value of each class name."""
        raise NotImplementedError

    def _collect_parameters(self) -> dict[str, Any]:
        parameters: dict[str, Any] = self.get_params()
        if not isinstance(self.random_state, Integral | None):
            parameters["random_state"] = check_random_state(self.random_state).randint(2**31)
        if isinstance(self.class_weight, str):
            parameters["class_weight"] = [self.class_weight]
        elif self.class_weight is not None:
            items = self.class_weight.items()
            parameters["class_weight"] = [f"{format_class(key)}={value}" for key, value in items]
        if self.device is not None:
            parameters["device"] = str(self.device)
        return parameters

    def _fit(
        self,
        X: Rows,
        y: ArrayLike | None,
        relations: _native.Relations | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        ids: ArrayLike | None = None,
    ) -> Self:
        parameters = self._collect_parameters()
        # The command line finds the labels of a file by this name.
        column = getattr(y, "name", None)
        is_named = isinstance(column, str) and column not in getattr(X, "columns", [column])
        given_labels, label_by_name = (
            (None, {}) if y is None else self._convert_labels(y, str(column) if is_named else "")
        )
        table, labels = self._read_training_rows(X, given_labels, parameters)
        if sample_weight is not None:
            labels = labels.with_weights(convert_to_tensor(sample_weight, np.float64))
        if groups is not None:
            codes = np.unique(convert_to_vector(groups, "groups"), return_inverse=True)[1]
            labels = labels.with_groups(convert_to_tensor(codes))
        if ids is not None:
            labels = labels.with_ids(convert_ids(ids))
        on_epoch = print_progress if self.verbose else None
        model = _native.fit(table, labels, relations, parameters, on_epoch)
        self._record_input(X)
        self._set_model(model, label_by_name)
        emit_warnings(model.warnings)
        return self

    def fit(
        self,
        X: Rows,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        ids: ArrayLike | None = None,
    ) -> Self:
        """Learns from the labels `y`.

        Rows with the same value in `groups` stay on one side of every validation split. `ids` gives
        each case a distinct ID.
        """
        if y is None and self.__sklearn_tags__().target_tags.required:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        return self._fit(X, y, None, sample_weight, groups, ids)

    def fit_pairs(
        self,
        X: Rows,
        pairs: ArrayLike,
        similar: ArrayLike,
        y: ArrayLike | None = None,
        ids: ArrayLike | None = None,
    ) -> Self:
        """Learns from `pairs` of row indices, of shape `(count, 2)`, and a 0 or 1 for each.

        `y` only labels the cases. Without it the model searches and transforms.
        """
        relations = _native.Relations.from_pairs(
            convert_to_tensor(pairs), convert_to_tensor(similar)
        )
        return self._fit(X, y, relations, ids=ids)

    def fit_triplets(
        self, X: Rows, triplets: ArrayLike, y: ArrayLike | None = None, ids: ArrayLike | None = None
    ) -> Self:
        """Like `fit_pairs`, from the row indices of an anchor, a positive and a negative."""
        return self._fit(
            X, y, _native.Relations.from_triplets(convert_to_tensor(triplets)), ids=ids
        )

    def add_cases(self, X: Rows, y: ArrayLike | None = None, ids: ArrayLike | None = None) -> Self:
        """Adds rows as cases without training. Their classes may be new."""
        model = self._get_model()
        table, column_ids = self._read_rows(X, model)
        labels, label_by_name = (
            (_native.Labels.create_absent(table.row_count), {})
            if y is None
            else self._convert_labels(y, "")
        )
        if case_ids := column_ids if ids is None else convert_ids(ids):
            labels = labels.with_ids(case_ids)
        model, input_warnings = model.with_added_cases(table, labels)
        self._set_model(model, label_by_name | self._label_by_name)
        emit_warnings(input_warnings)
        return self

    def remove_cases(
        self, ids: ArrayLike | None = None, *, indices: ArrayLike | None = None
    ) -> Self:
        """Removes cases by their `ids`, or by their `indices` as `kneighbors` gives them.

        The other cases keep their IDs and indices. The learned weights still reflect these cases.
        """
        model = self._get_model()
        if ids is None and indices is not None:
            ids = self.get_ids(np.ravel(indices))
        elif ids is None or indices is not None:
            raise ValueError("give either ids or indices")
        elif not model.has_ids and np.asarray(ids).dtype.kind in "iuf":
            raise ValueError("these cases have no IDs of their own; give row numbers as indices=")
        self._set_model(model.with_removed_cases(convert_ids(ids)), self._label_by_name)
        return self
