"""The default model against CatBoost and LightGBM, on mixed tables."""

import io
import os
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor

from suite.timing import print_heading, print_row, run_program

VARIANTS = {
    "ccosil": [],
    "linear": ["--embedding", "linear"],
    "NCA": ["--embedding", "tabular"],
    "CCoSiL": ["--embedding", "tabular", "--objective", "ccosil"],
}
MIN_PROBABILITY = 1e-6


@dataclass
class Result:
    loss: float
    seconds: float
    # In points: the mean probability of the predicted class, minus the accuracy.
    overconfidence: float | None = None


class Split:
    """A table's first two thirds train, and the rest test."""

    def __init__(self, path: Path) -> None:
        self.table = pd.read_csv(path, low_memory=False)
        self.label = self.table.columns[-1]
        self.is_regression = self.label == "target"
        self.train_count = 2 * len(self.table) // 3

    def score(self, predictions: pd.DataFrame, seconds: float) -> Result:
        """`predictions` has one column of targets, or a column of probabilities for each class."""
        expected = self.table[self.label].to_numpy()[self.train_count :]
        values = predictions.to_numpy()
        if self.is_regression:
            return Result(float(np.sqrt(np.mean(np.square(values[:, 0] - expected)))), seconds)
        is_expected = predictions.columns.to_numpy() == expected[:, None]
        log_loss = -np.log(np.maximum((values * is_expected).sum(1), MIN_PROBABILITY)).mean()
        accuracy = np.take_along_axis(is_expected, values.argmax(1)[:, None], 1).mean()
        return Result(float(log_loss), seconds, float(100 * (values.max(1).mean() - accuracy)))

    def run_ccosil(self, options: list[str]) -> Result:
        with tempfile.TemporaryDirectory() as directory:
            train, test, model = (Path(directory, name) for name in ("a.csv", "b.csv", "model"))
            self.table[: self.train_count].to_csv(train, index=False)
            self.table[self.train_count :].drop(columns=self.label).to_csv(test, index=False)
            task = "regression" if self.is_regression else "classification"
            fit = run_program(
                "ccosil",
                "train",
                train,
                "--label",
                self.label,
                "--task",
                task,
                "-o",
                model,
                *options,
            )
            flags = [] if self.is_regression else ["--probabilities"]
            output = run_program("ccosil", "predict", model, test, *flags).output
        predictions = pd.read_csv(io.StringIO(output))
        if not self.is_regression:
            predictions = predictions.drop(columns="prediction")
            predictions.columns = predictions.columns.str.removeprefix("p_")
        return self.score(predictions, fit.seconds)

    def encode_for_trees(self) -> pd.DataFrame:
        """ISO dates become days, and other text becomes categories."""
        features = self.table.drop(columns=self.label)
        for name, cells in features.select_dtypes(exclude=["number", "bool"]).items():
            dates = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
            if dates.count() == cells.count():
                features[name] = (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds() / 86_400
            else:
                features[name] = cells.fillna("missing").astype(str).astype("category")
        return features

    def run_trees(self, library: str) -> Result:
        features = self.encode_for_trees()
        x, queries = features[: self.train_count], features[self.train_count :]
        labels = self.table[self.label][: self.train_count]
        thread_count = int(os.environ["OMP_NUM_THREADS"])
        if library == "LightGBM":
            model_type = LGBMRegressor if self.is_regression else LGBMClassifier
            model = model_type(n_jobs=thread_count, verbose=-1)
        else:
            model_type = CatBoostRegressor if self.is_regression else CatBoostClassifier
            categorical = list(x.select_dtypes("category"))
            model = model_type(
                cat_features=categorical,
                thread_count=thread_count,
                verbose=0,
                allow_writing_files=False,
            )
        start = time.perf_counter()
        model.fit(x, labels)
        seconds = time.perf_counter() - start
        if self.is_regression:
            return self.score(pd.DataFrame(model.predict(queries)), seconds)
        return self.score(
            pd.DataFrame(model.predict_proba(queries), columns=model.classes_), seconds
        )


def compare_learners(split: Split) -> dict[str, Result]:
    results = {library: split.run_trees(library) for library in ("CatBoost", "LightGBM")}
    for name, options in VARIANTS.items():
        if not (split.is_regression and name in {"NCA", "CCoSiL"}):
            results[name] = split.run_ccosil(options)
    return results


def run() -> None:
    learners = [*VARIANTS, "LightGBM"]
    print_heading(
        "Each learner's loss over CatBoost's, and the seconds of a fit",
        *("table", "CatBoost's loss", *learners, "overconfidence", "ccosil, s", "CatBoost, s"),
    )
    ratios: dict[str, list[float]] = {name: [] for name in learners}
    seconds = np.zeros(2)
    for path in sorted(Path(os.environ["CCOSIL_DATA"], "tables").glob("*.csv.gz")):
        results = compare_learners(Split(path))
        ours, baseline = results["ccosil"], results["CatBoost"]
        row = {name: results[name].loss / baseline.loss for name in learners if name in results}
        for name, ratio in row.items():
            ratios[name].append(ratio)
        seconds += ours.seconds, baseline.seconds
        print_row(
            *(path.name.removesuffix(".csv.gz"), baseline.loss),
            *(f"{row[name]:.3f}" if name in row else "" for name in learners),
            "" if ours.overconfidence is None else f"{ours.overconfidence:+.1f}",
            *(f"{result.seconds:.1f}" for result in (ours, baseline)),
        )
    for title, average in (
        ("geometric mean", statistics.geometric_mean),
        ("median", statistics.median),
    ):
        print_row(title, "", *(f"{average(values):.3f}" for values in ratios.values()), "", "", "")
    print_row("total", *[""] * (len(learners) + 2), *(f"{total:.0f}" for total in seconds))
