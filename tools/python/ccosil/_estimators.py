"""The classifier, the regressor and the transformer."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, RegressorMixin, TransformerMixin

from . import _native
from ._fitted import ModelClassifier
from ._inputs import Array, Rows, convert_classes, convert_targets, convert_to_vector
from ._trainable import TrainableEstimator


class CcosilClassifier(ModelClassifier, TrainableEstimator):
    """Learns a similarity, and predicts calibrated class probabilities from the similar cases.

    `TrainableEstimator` describes the parameters.
    """

    def _convert_labels(self, y: ArrayLike, column: str) -> tuple[_native.Labels, dict[str, Any]]:
        return convert_classes(y, column)

    def predict_set(self, X: Rows, level: float) -> Array:
        """Booleans of shape `(rows, classes)`, which hold the true class for `level` of rows."""
        return self._sort_classes(self._get_model().predict_sets(self._read_queries(X), level))


class CcosilRegressor(RegressorMixin, TrainableEstimator):
    """Learns a similarity, and predicts a number from the targets of the similar cases.

    `TrainableEstimator` describes the parameters.
    """

    def _convert_labels(self, y: ArrayLike, column: str) -> tuple[_native.Labels, dict[str, Any]]:
        return convert_targets(y, column), {}

    def predict(self, X: Rows) -> Array:
        """Each row's target."""
        return self._get_model().predict(self._read_queries(X))

    def predict_interval(self, X: Rows, level: float) -> Array:
        """Lower and upper bounds, of shape `(rows, 2)`, that cover `level` of the rows."""
        return self._get_model().predict_intervals(self._read_queries(X), level)


class CcosilTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TrainableEstimator):
    """Learns a metric, and maps rows to coordinates in which it is the Euclidean distance.

    `TrainableEstimator` describes the parameters. The default `embedding` is linear. Floats in `y`
    are regression targets, and other values are classes.
    """

    def _collect_parameters(self) -> dict[str, Any]:
        return super()._collect_parameters() | {"embedding": self.embedding or "linear"}

    def _convert_labels(self, y: ArrayLike, column: str) -> tuple[_native.Labels, dict[str, Any]]:
        if convert_to_vector(y, "y").dtype.kind == "f":
            return convert_targets(y, column), {}
        return convert_classes(y, column)

    @property
    def _n_features_out(self) -> int:
        return self._get_model().dimension_count

    @property
    def components_(self) -> Array:
        """The linear map, of shape `(dimensions, features)`, in the features' original units."""
        return self._get_model().factor.T

    @property
    def mean_(self) -> Array:
        """What `transform` subtracts from the features before it applies `components_`."""
        return self._get_model().centre

    @property
    def encoded_feature_names_(self) -> Array:
        """The features that `components_` acts on. A categorical column gives several."""
        return np.array(self._get_model().feature_names, dtype=object)

    def get_mahalanobis_matrix(self) -> Array:
        """`components_.T @ components_`."""
        return self._get_model().matrix

    def transform(self, X: Rows) -> Array:
        """The float64 coordinates, of shape `(rows, dimensions)`."""
        return self._get_model().transform(self._read_queries(X)).astype(np.float64)
