"""Exact 3-NN on 50,000 cases, against Faiss and scikit-learn. Building an index is not timed."""

from collections.abc import Callable
from functools import partial

import faiss
import numpy as np
from sklearn.neighbors import NearestNeighbors

from suite.problems import Array, Problem, generate_problem
from suite.timing import check_results_match, print_heading, print_row, time_call

CASES = 50_000
Search = Callable[[Array], Array]


def make_faiss_search(problem: Problem) -> Search:
    index = faiss.IndexFlatL2(problem.x.shape[1])
    index.add(problem.x)
    return lambda queries: index.search(queries, 3)[1]


def make_sklearn_search(problem: Problem, algorithm: str, **metric: object) -> Search:
    index = NearestNeighbors(n_neighbors=3, algorithm=algorithm, **metric).fit(problem.x)
    return partial(index.kneighbors, return_distance=False)


def measure_microseconds(
    search: Search, queries: Array, expected: Array, single: bool = False
) -> float:
    """Time per query. Rounding may swap near ties, so up to 1% of the neighbours may differ."""
    batches = np.split(queries, len(queries) if single else 1)
    seconds, found = time_call(lambda: [search(batch) for batch in batches])
    baseline = np.concatenate(found).ravel()
    check_results_match(np.mean(baseline == expected[: len(baseline)]) > 0.99, "neighbours")
    return 1e6 * seconds / len(queries)


def benchmark_euclidean() -> None:
    print_heading(
        "Euclidean 3-NN, in microseconds a query",
        *("features", "queries at once", "ccosil", "Faiss flat", "scikit-learn brute"),
        *("ratio to the faster", "scikit-learn k-d tree"),
    )
    for features in (4, 16, 64, 384, 768):
        problem = generate_problem(CASES, features, 10, 2000)
        tree = make_sklearn_search(problem, "kd_tree", n_jobs=faiss.omp_get_max_threads())
        flat = [make_faiss_search(problem), make_sklearn_search(problem, "brute")]
        for single, count in ((False, 2000), (True, 20)):
            result = problem.run_ccosil("neighbours", single=single, queries=count)
            queries = problem.queries[:count]
            latency = 1e6 * result.seconds / count
            baseline = [
                measure_microseconds(search, queries, result.answer, single) for search in flat
            ]
            # With many features the tree visits every case, slowly.
            tree_queries = queries[: count if features <= 16 else 20]
            tree_latency = "" if single else measure_microseconds(tree, tree_queries, result.answer)
            print_row(
                features,
                1 if single else f"{count:,}",
                latency,
                *baseline,
                min(baseline) / latency,
                tree_latency,
            )


def benchmark_other_distances() -> None:
    print_heading(
        "3-NN under other distances, in microseconds a query",
        *("distance", "features", "ccosil", "scikit-learn brute", "ratio"),
    )
    for features in (16, 384):
        problem = generate_problem(CASES, features, 10, 256 if features == 16 else 32)
        for name, p in (("manhattan", 0), ("canberra", 0), ("chebyshev", 0), ("minkowski", 3)):
            result = problem.run_ccosil("neighbours", distance=name, p=p)
            search = make_sklearn_search(problem, "brute", metric=name, p=p or 2)
            latency = 1e6 * result.seconds / len(problem.queries)
            baseline = measure_microseconds(search, problem.queries, result.answer)
            print_row(
                f"{name}, p = {p}" if p else name, features, latency, baseline, baseline / latency
            )


def run() -> None:
    benchmark_euclidean()
    benchmark_other_distances()
