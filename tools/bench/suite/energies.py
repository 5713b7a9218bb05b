"""Training steps: against a sort-only baseline, triplet enumeration and pytorch-metric-learning."""

from functools import partial

import numpy as np
import torch
from pytorch_metric_learning import distances, losses, reducers

from suite.problems import Array, Problem, generate_problem
from suite.timing import check_results_match, print_heading, print_row, run_program, time_call

QUERIES = 64


def compute_baseline_gradient(problem: Problem, loss: str) -> Array:
    """The gradient of the summed loss with respect to L; the first QUERIES rows are the queries."""
    x, y = torch.from_numpy(problem.x), torch.from_numpy(problem.y)
    factor = torch.eye(x.shape[1], requires_grad=True)
    z = x @ factor
    squared = distances.LpDistance(normalize_embeddings=False, power=2)
    if loss == "triplets":
        function = losses.TripletMarginLoss(0, distance=squared, reducer=reducers.SumReducer())
    else:
        function = losses.NCALoss(distance=squared, reducer=reducers.SumReducer())
    value = function(z[:QUERIES], y[:QUERIES], ref_emb=z[QUERIES:], ref_labels=y[QUERIES:])
    return np.asarray(torch.autograd.grad(value, factor)[0]).ravel()


def run() -> None:
    print(run_program("bench_cpu").output, end="")
    print_heading(
        f"Forward and backward, {QUERIES} queries of 16 features, in ms",
        *("loss", "cases", "ccosil", "pytorch-metric-learning", "ratio"),
    )
    for loss, cases in (("triplets", 200), ("triplets", 1000), ("nca", 1000), ("nca", 20000)):
        problem = generate_problem(cases + QUERIES, 16, 2)
        result = problem.run_ccosil("step", loss=loss, queries=QUERIES)
        seconds, baseline = time_call(partial(compute_baseline_gradient, problem, loss))
        check_results_match(
            np.linalg.norm(result.answer - baseline) < 1e-2 * np.linalg.norm(baseline), loss
        )
        print_row(loss, f"{cases:,}", 1e3 * result.seconds, 1e3 * seconds, seconds / result.seconds)
