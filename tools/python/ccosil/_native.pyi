# The extension module, from tools/python/binding.
from collections.abc import Callable
from os import PathLike
from typing import Any, TypeAlias

from numpy.typing import NDArray
from torch import Tensor

Cell: TypeAlias = float | str | None

class Warning:
    code: str
    message: str
    option: str

class Table:
    row_count: int
    @staticmethod
    def from_array(array: NDArray[Any], /) -> Table: ...
    @staticmethod
    def from_tensor(tensor: Tensor, /) -> Table: ...

class Labels:
    @staticmethod
    def from_classes(names: list[str], codes: Tensor, column: str, /) -> Labels: ...
    @staticmethod
    def from_numbers(targets: Tensor, column: str, /) -> Labels: ...
    @staticmethod
    def create_absent(row_count: int, /) -> Labels: ...
    def with_weights(self, weights: Tensor, /) -> Labels: ...
    def with_groups(self, groups: Tensor, /) -> Labels: ...
    def with_ids(self, ids: list[str], /) -> Labels: ...
    def get_names(self, rows: Tensor, /) -> list[str]: ...

class Relations:
    @staticmethod
    def from_pairs(rows: Tensor, is_similar: Tensor, /) -> Relations: ...
    @staticmethod
    def from_triplets(rows: Tensor, /) -> Relations: ...

class Reason:
    column: str
    value: Cell
    contribution: float

class CitedCase:
    index: int
    id: str
    outcome: Cell
    support: float
    share: float
    cells: list[Cell]
    matches: list[bool]

class RowExplanation:
    baseline: float
    output: float
    reasons: list[Reason]
    supporting: list[CitedCase]
    opposing: list[CitedCase]

class Model:
    class_names: list[str]
    column_names: list[str]
    feature_names: list[str]
    warnings: list[Warning]
    is_regression: bool
    has_ids: bool
    dimension_count: int
    factor: NDArray[Any]
    matrix: NDArray[Any]
    centre: NDArray[Any]
    def predict(self, rows: Table, /) -> NDArray[Any]: ...
    def predict_probabilities(self, rows: Table, /) -> NDArray[Any]: ...
    def predict_intervals(self, rows: Table, level: float, /) -> NDArray[Any]: ...
    def predict_sets(self, rows: Table, level: float, /) -> NDArray[Any]: ...
    def score_novelty(self, rows: Table, /) -> NDArray[Any]: ...
    def transform(self, rows: Table, /) -> NDArray[Any]: ...
    def search(self, rows: Table, k: int | None, /) -> tuple[Tensor, Tensor]: ...
    def validate(self, rows: Table, /) -> list[Warning]: ...
    def explain(
        self, rows: Table, case_count: int | None, column_count: int | None, /
    ) -> tuple[list[RowExplanation], list[str], list[str]]: ...
    def compute_column_importance(self) -> list[tuple[str, float]]: ...
    def get_ids(self, indices: Tensor, /) -> list[str]: ...
    def read_arrow(self, capsule: object, /) -> tuple[Table, list[str]]: ...
    def with_added_cases(self, rows: Table, labels: Labels, /) -> tuple[Model, list[Warning]]: ...
    def with_removed_cases(self, ids: list[str], /) -> Model: ...
    def save(self, path: str | PathLike[str], /) -> None: ...
    @staticmethod
    def load(path: str | PathLike[str], device: str, exact: bool, /) -> Model: ...

class Stream:
    def __init__(
        self,
        initial: Model | None,
        memory: int | None,
        gravity: float | None,
        horizon: int | None,
        /,
    ) -> None: ...
    def learn(self, rows: Table, labels: Labels, /) -> list[Warning]: ...
    def create_model(self) -> Model: ...

def read_arrow(
    capsule: object, labels: Labels | None, parameters: dict[str, Any], /
) -> tuple[Table, Labels, list[Warning]]: ...
def apply_read_options(table: Table, parameters: dict[str, Any], /) -> Table: ...
def fit(
    table: Table,
    labels: Labels,
    relations: Relations | None,
    parameters: dict[str, Any],
    on_epoch: Callable[[int, int, float], None] | None,
    /,
) -> Model: ...

_Energy: TypeAlias = Callable[[Tensor, Tensor, Tensor, Tensor | None, str, str], Tensor]

coat_energy: _Energy
all_energy: _Energy
reduced_energy: _Energy
relative_energy: _Energy

def all_energy_from_similarities(similarities: Tensor, labels: Tensor, /) -> Tensor: ...
def reduced_energy_from_similarities(
    similarities: Tensor, labels: Tensor, left_out: Tensor | None, /
) -> Tensor: ...
def energy_margin(energies: Tensor, codes: Tensor, /) -> Tensor: ...
def mce_loss(energies: Tensor, codes: Tensor, /) -> Tensor: ...
def hinge_loss(energies: Tensor, codes: Tensor, margin: float, /) -> Tensor: ...
def log_loss(energies: Tensor, codes: Tensor, scale: Tensor, bias: Tensor, /) -> Tensor: ...
def compute_ccosil_loss(
    rows: Tensor,
    labels: Tensor,
    cases: Tensor | None,
    case_labels: Tensor | None,
    distance: str,
    profile: str,
    energy: str,
    loss: str,
    margin: float,
    /,
) -> Tensor: ...
def compute_all_triplets_loss(
    rows: Tensor,
    labels: Tensor,
    cases: Tensor | None,
    case_labels: Tensor | None,
    distance: str,
    profile: str,
    margin: float,
    /,
) -> Tensor: ...
