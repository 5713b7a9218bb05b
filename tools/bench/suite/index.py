"""The index of a million cases: predictions against exact ones, and searches against Faiss."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial

import faiss
import numpy as np
from ccosil import CcosilClassifier, CcosilTransformer, CcosilWarning
from sklearn.metrics import log_loss

from suite.problems import Array, Problem
from suite.timing import print_heading, print_row, run_program, time_call

MILLION = 1_000_000
MIN_RECALL = 0.99


def generate_overlapping_clusters(row_count: int, query_count: int = 5000) -> Problem:
    """12 features, and 40 Gaussian clusters in 5 classes."""
    random = np.random.default_rng(20)
    centres = random.normal(size=(40, 12))
    cluster = random.integers(len(centres), size=query_count + row_count)
    x, y = centres[cluster] + random.normal(size=(len(cluster), 12)), cluster % 5
    return Problem(x[query_count:], y[query_count:], x[:query_count], y[:query_count])


def benchmark_predictions() -> None:
    print_heading(
        "5,000 default predictions, in seconds",
        *("cases", "train", "C++", "Python", "command line", "exact, Python"),
        *("equal labels", "log loss over the exact one"),
    )
    for row_count in (MILLION // 10, MILLION):
        problem = generate_overlapping_clusters(row_count)
        path = problem.directory / "model"
        training = run_program("ccosil", "train", problem.write_csv(), "-o", path)
        (seconds, found), (exact_seconds, expected) = (
            time_call(
                partial(CcosilClassifier.load(path, exact=exact).predict_proba, problem.queries)
            )
            for exact in (False, True)
        )
        print_row(
            f"{row_count:,}",
            training.seconds,
            problem.run_ccosil("predict").seconds,
            seconds,
            run_program("ccosil", "predict", path, problem.write_csv(queries=True)).seconds,
            exact_seconds,
            f"{np.mean(found.argmax(1) == expected.argmax(1)):.2%}",
            f"{log_loss(problem.truth, found) / log_loss(problem.truth, expected):.4f}",
        )


def generate_vectors(count: int, dimension_count: int) -> Array:
    """1,000 overlapping clusters of unequal size. The variance along the axis `i` is `1 / i`."""
    random = np.random.default_rng(dimension_count)
    sizes = random.lognormal(sigma=0.5, size=1000)
    centres = random.standard_normal((len(sizes), dimension_count), np.float32)
    x = random.standard_normal((count, dimension_count), np.float32)
    x += 1.5 * centres[random.choice(len(sizes), count, p=sizes / sizes.sum())]
    rotation = np.linalg.qr(random.normal(size=(dimension_count, dimension_count)))[0]
    mixing = rotation / np.sqrt(np.arange(1, dimension_count + 1))[:, None]
    return x @ mixing.astype(np.float32)


def compute_recall(found: Array, expected: Array) -> float:
    """Over the first queries, as many as `expected` has."""
    return float((found[: len(expected), :, None] == expected[:, None, :]).any(2).mean())


def search_faiss(index: faiss.Index, queries: Array) -> Array:
    indices: Array = index.search(queries, 10)[1]
    return indices


def tune_faiss(
    index: faiss.Index, name: str, values: Iterable[int], queries: Array, expected: Array
) -> None:
    """Sets the parameter `name` to the first of `values` that reaches `MIN_RECALL`."""
    for value in values:
        faiss.ParameterSpace().set_index_parameter(index, name, value)
        if compute_recall(search_faiss(index, queries[: len(expected)]), expected) >= MIN_RECALL:
            return


def build_faiss(description: str, rows: Array) -> faiss.Index:
    index = faiss.index_factory(rows.shape[1], description)
    index.train(rows[: 64 * 2048])
    index.add(rows)
    return index


def print_search_costs(
    name: str,
    build_seconds: float,
    search: Callable[[Array], Array],
    queries: Array,
    expected: Array,
) -> None:
    search(queries[:1])
    seconds, found = time_call(partial(search, queries))
    single_seconds, _ = time_call(lambda: [search(row) for row in np.split(queries[:50], 50)])
    print_row(
        *(queries.shape[1], name, build_seconds, f"{compute_recall(found, expected):.3f}"),
        *(1e6 * seconds / len(queries), 1e6 * single_seconds / 50),
    )


def benchmark_searches(dimension_count: int) -> None:
    raw_rows, raw_queries = np.split(generate_vectors(MILLION + 10_000, dimension_count), [MILLION])
    seconds, model = time_call(lambda: CcosilTransformer(distance="euclidean").fit(raw_rows))
    # Faiss gets the standardized rows that the model searches.
    rows, queries = (model.transform(x).astype(np.float32) for x in (raw_rows, raw_queries))
    flat_seconds, flat = time_call(partial(build_faiss, "Flat", rows))
    expected = search_faiss(flat, queries[:2000])
    search = partial(model.kneighbors, return_distance=False)
    print_search_costs("ccosil", seconds, search, raw_queries, expected)  # type: ignore[arg-type]
    print_search_costs(
        "Faiss flat", flat_seconds, partial(search_faiss, flat), queries[:2000], expected
    )
    for description, parameter, first in (
        ("IVF2048,Flat", "nprobe", 1),
        ("HNSW32", "efSearch", 10),
    ):
        seconds, index = time_call(partial(build_faiss, description, rows))
        values = (round(first * 1.2**step) for step in range(30))
        tune_faiss(index, parameter, values, queries, expected)
        print_search_costs(
            f"Faiss {description}", seconds, partial(search_faiss, index), queries, expected
        )


def run() -> None:
    warnings.simplefilter("ignore", CcosilWarning)
    benchmark_predictions()
    print_heading(
        "The 10 nearest of a million cases, from Python",
        *("dimensions", "index", "build, s", "recall", "µs a query, in a batch", "µs, one query"),
    )
    for dimension_count in (32, 128):
        benchmark_searches(dimension_count)
