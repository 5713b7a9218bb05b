"""Every feature through the command line, C++ and Python, from small inputs to large."""

import sys
import warnings
from functools import partial

import numpy as np
from ccosil import CcosilClassifier, CcosilRegressor, CcosilWarning

from suite.problems import Problem, generate_problem
from suite.timing import print_heading, print_row, run_program, time_call

# Rows, features and classes.
SHAPES = [(150, 4, 3), (10_000, 16, 10), (100_000, 16, 10), (1_000_000, 16, 10)]
SHAPES += [(5000, 768, 1000), (1000, 2000, 2)]
# Past this many cells, a second fit for a regression would take minutes.
MAX_REGRESSION_CELLS = 1_600_000

Costs = dict[str, object]


def measure_commands(problem: Problem) -> tuple[Costs, Costs]:
    """The seconds and the peak megabytes. It leaves the model that the other interfaces load."""
    model, out = problem.directory / "model", problem.directory / "out"
    rows, queries = problem.write_csv(), problem.write_csv(queries=True)
    commands: dict[str, list[object]] = {
        "train": [rows, "-o", model],
        "predict": [model, queries],
        "search": [model, queries],
        "explain": [model, queries, "--json"],
        "transform": [model, queries],
        "update": [model, "--add", queries, "-o", out],
        "stream": [rows, "--json"],
        "judge": [model],
        "prune": [model, "-o", out],
        "report": [model, queries, "-o", out],
    }
    results = {name: run_program("ccosil", name, *options) for name, options in commands.items()}
    return (
        {f"`{name}`": result.seconds for name, result in results.items()},
        {f"`{name}`": result.megabytes for name, result in results.items()},
    )


def measure_api(problem: Problem) -> Costs:
    return {
        "load": 1e3 * problem.run_ccosil("load").seconds,
        "predict 1,000": 1e3 * problem.run_ccosil("predict").seconds,
        "predict 1": 10 * problem.run_ccosil("predict", queries=100, single=True).seconds,
        "cases behind 100": 1e3 * problem.run_ccosil("explain", queries=100).seconds,
    }


def measure_python(problem: Problem) -> Costs:
    path, queries = problem.directory / "model", problem.queries
    model = CcosilClassifier.load(path)
    rows = np.split(queries[:100], 100)
    costs: Costs = {}
    for name, method in (("predict", model.predict), ("search", model.kneighbors)):
        method(rows[0])
        costs[f"{name} 1,000"] = 1e3 * time_call(partial(method, queries))[0]
        costs[f"{name} 1"] = 10 * time_call(lambda call=method: list(map(call, rows)))[0]  # type: ignore[misc]
    costs["explain 100"] = 1e3 * time_call(partial(model.explain, queries[:100]))[0]
    expected = CcosilClassifier.load(path, exact=True).predict(queries)
    costs["labels equal to the exact ones"] = f"{np.mean(model.predict(queries) == expected):.1%}"
    if problem.x.size > MAX_REGRESSION_CELLS:
        return costs
    targets = problem.x[:, 0] * problem.x[:, 1] + problem.y
    seconds, regressor = time_call(partial(CcosilRegressor().fit, problem.x, targets))
    costs["regression: fit"] = 1e3 * seconds
    intervals = partial(regressor.predict_interval, queries, 0.9)
    costs["regression: 1,000 intervals"] = 1e3 * time_call(intervals)[0]
    return costs


def run() -> None:
    warnings.simplefilter("ignore", CcosilWarning)
    columns = []
    for shape in SHAPES:
        problem = generate_problem(*shape)
        columns.append((*measure_commands(problem), measure_api(problem), measure_python(problem)))
        print(shape, *columns[-1], file=sys.stderr)
    titles = ["The command line, in seconds", "Its peak, in MB", "C++, in ms", "Python, in ms"]
    for title, costs in zip(titles, zip(*columns, strict=True), strict=True):
        print_heading(
            title, "rows × features, classes", *(f"{r:,} × {f:,}, {c:,}" for r, f, c in SHAPES)
        )
        for name in costs[0]:
            print_row(name, *(cost.get(name, "") for cost in costs))
