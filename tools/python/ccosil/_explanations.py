"""The results of `explain`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from . import _native

Cell: TypeAlias = float | str | None


@dataclass(frozen=True)
class CitedCase:
    """A stored case behind a prediction."""

    index: int
    """Its training row from 0. Added cases continue the count."""
    id: str
    label: Any
    """Its class or its regression target."""
    support: float
    """Its signed part of the prediction."""
    share: float
    """Its fraction of the weight of all the cases."""
    cells: dict[str, Cell]
    """Its values in the columns that contribute the most."""
    matches: list[str]
    """Those of the columns on which it agrees with the row."""


@dataclass(frozen=True)
class Explanation:
    """One row's prediction: `baseline` plus the `contributions` equals `output`."""

    prediction: Any
    rival: Any
    """The second-best class, or None in a regression."""
    output: float
    """The log odds of `prediction` against `rival`, or the regression's prediction."""
    baseline: float
    contributions: dict[str, float]
    """By column, in descending magnitude."""
    cells: dict[str, Cell]
    """The row's value in each column."""
    supporting: list[CitedCase]
    opposing: list[CitedCase]


def convert_explanation(
    source: _native.RowExplanation,
    prediction_name: str,
    rival_name: str | None,
    get_label: Callable[[Any], Any],
) -> Explanation:
    reasons = source.reasons
    columns = [reason.column for reason in reasons]

    def convert_case(case: _native.CitedCase) -> CitedCase:
        cells = dict(zip(columns, case.cells, strict=False))
        matches = [column for column, equal in zip(columns, case.matches, strict=False) if equal]
        label = get_label(case.outcome)
        return CitedCase(case.index, case.id, label, case.support, case.share, cells, matches)

    return Explanation(
        prediction=get_label(prediction_name),
        rival=None if rival_name is None else get_label(rival_name),
        output=source.output,
        baseline=source.baseline,
        contributions={reason.column: reason.contribution for reason in reasons},
        cells={reason.column: reason.value for reason in reasons},
        supporting=[convert_case(case) for case in source.supporting],
        opposing=[convert_case(case) for case in source.opposing],
    )
