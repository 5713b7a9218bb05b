"""The inputs, in memory for the baselines and on disk for ccosil."""

import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

from suite.timing import run_program

Array: TypeAlias = NDArray[Any]


@dataclass
class Result:
    seconds: float
    answer: Array
    megabytes: float
    first_seconds: float = 0


class Problem:
    def __init__(self, x: Array, y: Array, queries: Array, truth: Array) -> None:
        self.x, self.queries = (np.ascontiguousarray(a, np.float32) for a in (x, queries))
        self.y, self.truth = y, truth
        self._temporary_directory = tempfile.TemporaryDirectory()
        self.directory = Path(self._temporary_directory.name)
        for name, values in (("x", self.x), ("y", y), ("queries", self.queries)):
            values.astype(np.float32).tofile(self.directory / name)

    def run_ccosil(self, work: str, threads: int | None = None, **options: object) -> Result:
        """Times a workload through the C++ API."""
        job = {
            "work": work,
            "directory": str(self.directory),
            "features": self.x.shape[1],
            **options,
        }
        process = run_program("bench_api", json.dumps(job), threads=threads)
        response = json.loads(process.output)
        return Result(
            response["seconds"],
            np.array(response.get("answer", [])),
            process.megabytes,
            response.get("first_seconds", 0),
        )

    def to_table(self, queries: bool = False) -> pa.Table:
        x, y = (self.queries, self.truth) if queries else (self.x, self.y)
        return pa.table({**{f"x{i}": x[:, i] for i in range(x.shape[1])}, "class": y})

    def write_csv(self, queries: bool = False) -> Path:
        path = self.directory / ("queries.csv" if queries else "rows.csv")
        if not path.exists():
            pyarrow.csv.write_csv(self.to_table(queries), path)
        return path


def generate_problem(rows: int, features: int, classes: int, queries: int = 1000) -> Problem:
    """Three overlapping clusters for each class, in features of unequal variance."""
    random = np.random.default_rng([rows, features, classes])
    centres = random.normal(size=(3 * classes, features)) * min(1.5, 6 / features**0.5)
    cluster = random.permutation(rows + queries) % len(centres)
    x = random.standard_normal((len(cluster), features), np.float32)
    x += centres.astype(np.float32)[cluster]
    x *= random.uniform(0.5, 2, features).astype(np.float32)
    y = cluster % classes
    return Problem(x[:rows], y[:rows], x[rows:], y[rows:])


def get_dataset_path(name: str) -> Path:
    return Path(os.environ["CCOSIL_DATA"]) / f"{name}.csv"


def load_problem(name: str) -> Problem:
    """Standardised, with the first of five folds as the queries."""
    table = pd.read_csv(get_dataset_path(name))
    y = pd.factorize(table.pop("class"), sort=True)[0]
    train, test = next(KFold(5, shuffle=True, random_state=0).split(table))
    x = StandardScaler().fit(table.values[train]).transform(table.values)
    return Problem(x[train], y[train], x[test], y[test])
