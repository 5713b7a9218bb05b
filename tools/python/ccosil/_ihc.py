"""Incremental classification."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._fitted import ModelClassifier
from ._inputs import Array, Rows, convert_classes, emit_warnings


class IhcClassifier(ModelClassifier):
    """Learns one row at a time, in a bounded memory of samples, and follows drift.

    `memory`, `gravity` and `horizon` are the options of `ccosil stream`, and None is the library's
    default. The result does not depend on how the rows are split into calls of `partial_fit`.
    """

    def __init__(
        self, *, memory: int | None = None, gravity: float | None = None, horizon: int | None = None
    ) -> None:
        self.memory = memory
        self.gravity = gravity
        self.horizon = horizon

    def __getstate__(self) -> dict[str, Any]:
        # A stream resumes from its model.
        return {key: value for key, value in super().__getstate__().items() if key != "_stream"}

    @property
    def classes_(self) -> Array:
        """The sorted labels so far, with those given to `partial_fit` as `classes`."""
        self._get_model()
        return np.sort(list(self._label_by_name.values()))

    def fit(self, X: Rows, y: ArrayLike) -> Self:
        """Forgets all earlier rows, and learns these in their order."""
        return self._learn(X, y, None, initial=None)

    def partial_fit(self, X: Rows, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learns more rows in their order. A class need not be listed in `classes` first."""
        return self._learn(X, y, classes, initial=vars(self).get("_model"))

    def _learn(
        self, X: Rows, y: ArrayLike, classes: ArrayLike | None, initial: _native.Model | None
    ) -> Self:
        labels, label_by_name = convert_classes(y)
        if classes is not None:
            label_by_name |= convert_classes(classes)[1]
        # If learning fails part of the way, the next call resumes from the model.
        stream = self.__dict__.pop("_stream", None)
        if initial is None:
            table, labels = self._read_training_rows(X, labels, {})
        else:
            table, _ = self._read_rows(X, initial)
            label_by_name |= self._label_by_name
        if initial is None or stream is None:
            stream = _native.Stream(initial, self.memory, self.gravity, self.horizon)
        stream_warnings = stream.learn(table, labels)
        if initial is None:
            self._record_input(X)
        self._set_model(stream.create_model(), label_by_name)
        self._stream = stream
        emit_warnings(stream_warnings)
        return self
