"""Contributions, column importance and intervals, on the mixed tables."""

import os
import statistics
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import shap
from catboost import CatBoostRegressor
from ccosil import CcosilClassifier, CcosilRegressor, CcosilWarning

from suite.problems import Array
from suite.tables import Split
from suite.timing import print_heading, print_row, time_call

LEVEL = 0.9


class FittedTable:
    def __init__(self, path: Path) -> None:
        self.split = split = Split(path)
        features = split.table.drop(columns=split.label)
        self.labels = split.table[split.label].to_numpy()
        self.training, self.test = features[: split.train_count], features[split.train_count :]
        self.model = CcosilRegressor() if split.is_regression else CcosilClassifier()
        self.model.fit(self.training, self.labels[: split.train_count])
        self.queries = self.test.head(1000).reset_index(drop=True)
        self.random = np.random.default_rng(0)

    def predict(self, rows: pd.DataFrame) -> Array:
        """A column of targets, or one of probabilities for each class."""
        if isinstance(self.model, CcosilRegressor):
            return self.model.predict(rows)[:, None]
        return self.model.predict_proba(rows)

    def measure_movement(self, columns_by_row: list[list[str]]) -> float:
        """The mean change of a prediction when those cells come from a random training row."""
        donors = self.training.sample(len(self.queries), replace=True, random_state=self.random)
        mask = pd.DataFrame([self.queries.columns.isin(columns) for columns in columns_by_row])
        changed = self.queries.mask(mask.to_numpy(), donors.reset_index(drop=True))
        return float(np.abs(self.predict(changed) - self.predict(self.queries)).sum(1).mean())

    def rank_by_permutation(self) -> list[str]:
        """The columns by how much shuffling each raises the test loss."""
        rows = self.test.head(3000)
        expected = self.labels[self.split.train_count :][: len(rows)]

        def compute_loss(column: str) -> float:
            order = self.random.permutation(len(rows))
            outputs = self.predict(rows.assign(**{column: rows[column].to_numpy()[order]}))
            if isinstance(self.model, CcosilRegressor):
                return float(np.mean(np.square(outputs[:, 0] - expected)))
            shares = (outputs * (self.model.classes_ == expected[:, None])).sum(1)
            return float(-np.log(np.maximum(shares, 1e-6)).mean())

        return sorted(rows.columns, key=lambda c: -sum(compute_loss(c) for _ in range(3)))

    def time_shap(self) -> float:
        """The seconds per row of the permutation explainer, with 10 background rows."""
        pool = pd.concat([self.queries.head(3), self.training.sample(10, random_state=0)])

        def predict_indices(indices: Array) -> Array:
            cells = {c: pool[c].to_numpy()[indices[:, i].astype(int)] for i, c in enumerate(pool)}
            return self.predict(pd.DataFrame(cells))[:, -1]

        indices = np.repeat(np.arange(13.0)[:, None], pool.shape[1], axis=1)
        explainer = shap.PermutationExplainer(predict_indices, indices[3:])
        explainer(indices[:1], max_evals=2 * pool.shape[1] + 1, silent=True)
        seconds, _ = time_call(
            lambda: explainer(indices[1:3], max_evals=2 * pool.shape[1] + 1, silent=True)
        )
        return seconds / 2

    def compare_intervals(self) -> tuple[float, float]:
        """Our coverage, and our width over that of split-conformal intervals around CatBoost."""
        assert isinstance(self.model, CcosilRegressor)
        count = self.split.train_count
        lower, upper = self.model.predict_interval(self.test, LEVEL).T
        coverage = np.mean((lower <= self.labels[count:]) & (self.labels[count:] <= upper))
        features, fit_count = self.split.encode_for_trees(), 4 * count // 5
        baseline = CatBoostRegressor(
            cat_features=list(features.select_dtypes("category")),
            thread_count=int(os.environ["OMP_NUM_THREADS"]),
            verbose=0,
            allow_writing_files=False,
        ).fit(features[:fit_count], self.labels[:fit_count])
        errors = np.abs(baseline.predict(features[fit_count:count]) - self.labels[fit_count:count])
        radius = np.quantile(errors, LEVEL * (1 + 1 / len(errors)), method="higher")
        return float(100 * coverage), float(np.mean(upper - lower) / (2 * radius))


def run() -> None:
    warnings.simplefilter("ignore", CcosilWarning)
    print_heading(
        "Explanations of up to 1,000 test rows, and 90% intervals",
        *("table", "columns", "top 3 over random 3", "permutation's top 3 in our top 5"),
        *("explain over predict", "SHAP over explain", "coverage", "width over CatBoost's"),
    )
    movements: list[float] = []
    widths: list[float] = []
    for path in sorted(Path(os.environ["CCOSIL_DATA"], "tables").glob("*.csv.gz")):
        table = FittedTable(path)
        model, queries = table.model, table.queries
        explain_seconds, explanations = time_call(lambda: model.explain(queries))  # noqa: B023
        predict_seconds, _ = time_call(lambda: model.predict(queries))  # noqa: B023
        columns = list(explanations[0].contributions)
        movement = table.measure_movement([list(e.contributions)[:3] for e in explanations])
        movement /= table.measure_movement(
            [list(table.random.choice(columns, 3, replace=False)) for _ in explanations]
        )
        movements += [movement] if len(columns) >= 15 else []
        top_columns = list(model.compute_column_importance())[:5]
        intervals = table.compare_intervals() if table.split.is_regression else ()
        widths += intervals[1:]
        print_row(
            *(path.name.removesuffix(".csv.gz"), len(columns), movement),
            len(set(table.rank_by_permutation()[:3]).intersection(top_columns)),
            explain_seconds / predict_seconds,
            table.time_shap() * len(queries) / explain_seconds,
            *(intervals or ("", "")),
        )
    print_row("mean", "15 or more", statistics.mean(movements), *[""] * 4, statistics.mean(widths))
