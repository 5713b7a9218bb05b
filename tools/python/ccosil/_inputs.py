"""Converts Python's tables, arrays and labels to the library's, and its warnings back."""

import inspect
import traceback
import warnings
from collections.abc import Iterable
from itertools import takewhile
from typing import Any, TypeAlias

import numpy as np
import pyarrow
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import _native

Array: TypeAlias = NDArray[Any]
# A NumPy array, a tensor, nested lists, or a table with `__arrow_c_stream__`.
Rows: TypeAlias = object


class CcosilWarning(UserWarning):
    """A decision that the library made about the input. Its `code` is stable."""

    code: str


def emit_warnings(library_warnings: Iterable[_native.Warning]) -> None:
    """Warns at the first caller outside this package."""
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    level = len(
        list(takewhile(lambda frame: frame.f_globals.get("__package__") == __package__, frames))
    )
    for source in library_warnings:
        warning = CcosilWarning(source.message)
        warning.code = source.code
        warnings.warn(warning, stacklevel=level + 1)


def export_arrow_stream(rows: Rows) -> object | None:
    """A capsule of the Arrow C stream interface, or None if `rows` is not a table."""
    if hasattr(rows, "iloc") and hasattr(rows, "columns"):
        # A pandas index is not a feature.
        rows = pyarrow.Table.from_pandas(rows, preserve_index=False)
    has_columns = hasattr(rows, "columns") or hasattr(rows, "schema")
    export = getattr(rows, "__arrow_c_stream__", None) if has_columns else None
    return export() if export else None


def convert_array(rows: Rows) -> _native.Table:
    if isinstance(rows, torch.Tensor):
        return _native.Table.from_tensor(rows)
    array = check_array(rows, dtype=[np.float64, np.float32], order="C", ensure_all_finite=False)
    return _native.Table.from_array(array)


def convert_to_tensor(values: ArrayLike, dtype: type | None = None) -> torch.Tensor:
    return torch.from_numpy(np.array(copy_to_host(values), dtype=dtype, order="C"))


def copy_to_host(values: ArrayLike) -> ArrayLike:
    return values.numpy(force=True) if isinstance(values, torch.Tensor) else values


def convert_to_vector(values: ArrayLike, name: str, dtype: type | None = None) -> Array:
    """One finite value per row."""
    vector = column_or_1d(copy_to_host(values), warn=True, input_name=name)
    if vector.dtype == object and pyarrow.array(vector, from_pandas=True).null_count > 0:
        raise ValueError(f"{name} has missing values")
    result: Array = check_array(vector, ensure_2d=False, dtype=dtype, input_name=name)
    return result


def format_class(label: object) -> str:
    """A class's name in a model: 1.0 and 1 are one class."""
    is_integral = isinstance(label, float | np.floating) and label.is_integer()
    return str(int(label) if is_integral else label)  # type: ignore[call-overload]


def convert_classes(y: ArrayLike, column: str = "") -> tuple[_native.Labels, dict[str, Any]]:
    """The labels, and the Python value of each class name."""
    vector = convert_to_vector(y, "y")
    classes, first_rows, codes = np.unique(vector, return_index=True, return_inverse=True)
    with warnings.catch_warnings():
        # It would warn that all the distinct values are distinct.
        warnings.simplefilter("ignore", UserWarning)
        check_classification_targets(classes)
    names = [format_class(label) for label in classes]
    labels = _native.Labels.from_classes(names, convert_to_tensor(codes), column)
    return labels, dict(zip(labels.get_names(convert_to_tensor(first_rows)), classes, strict=True))


def convert_targets(y: ArrayLike, column: str = "") -> _native.Labels:
    return _native.Labels.from_numbers(
        convert_to_tensor(convert_to_vector(y, "y", np.float64)), column
    )


def convert_ids(ids: ArrayLike) -> list[str]:
    return [format_class(value) for value in convert_to_vector(ids, "ids")]
