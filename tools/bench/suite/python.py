"""The Python package against the C++ API, and against pytorch-metric-learning."""

import warnings
from functools import partial

import numpy as np
import torch
from catboost import CatBoostClassifier
from ccosil import CcosilClassifier, CcosilWarning
from ccosil.nn import AllTripletsLoss
from pytorch_metric_learning.losses import TripletMarginLoss

from suite.problems import generate_problem
from suite.timing import check_results_match, print_heading, print_row, time_call


def compare_interfaces() -> None:
    print_heading("10,000 cases of 20 features", "work", "C++, ms", "Python, ms", "CatBoost, ms")
    problem = generate_problem(10_000, 20, 4, queries=10_000)
    x, queries = problem.x, problem.queries
    seconds, model = time_call(lambda: CcosilClassifier().fit(x, problem.y))
    print_row("fit", 1e3 * problem.run_ccosil("fit").seconds, 1e3 * seconds, "")
    expected = problem.run_ccosil("predict")
    seconds, predictions = time_call(lambda: model.predict(queries))
    check_results_match(np.array_equal(predictions, expected.answer), "Python and C++")
    print_row("10,000 predictions", 1e3 * expected.seconds, 1e3 * seconds, "")
    rows = np.split(queries[:1000], 1000)
    trees = CatBoostClassifier(verbose=0, allow_writing_files=False).fit(x, problem.y)
    print_row(
        "one prediction",
        problem.run_ccosil("predict", queries=1000, single=True).seconds,
        time_call(lambda: [model.predict(row) for row in rows])[0],
        time_call(lambda: [trees.predict(row) for row in rows])[0],
    )


def compute_gradient(
    loss: torch.nn.Module, rows: torch.Tensor, labels: torch.Tensor
) -> torch.Tensor:
    return torch.autograd.grad(loss(rows, labels), rows)[0]


def compare_triplet_losses() -> None:
    print_heading(
        "All the triplets of 1,000 rows of 128 dimensions, forward and backward",
        *("classes", "ccosil, ms", "pytorch-metric-learning, ms", "ratio"),
    )
    torch.manual_seed(0)
    rows = torch.randn(1000, 128, requires_grad=True)
    for class_count in (10, 250):
        labels = torch.arange(1000) % class_count
        (ours, gradient), (theirs, expected) = (
            time_call(partial(compute_gradient, loss, rows, labels))
            for loss in (AllTripletsLoss(), TripletMarginLoss())
        )
        check_results_match((gradient - expected).norm() < 1e-2 * expected.norm(), "the gradients")
        print_row(class_count, 1e3 * ours, 1e3 * theirs, theirs / ours)


def run() -> None:
    warnings.simplefilter("ignore", CcosilWarning)
    compare_interfaces()
    compare_triplet_losses()
