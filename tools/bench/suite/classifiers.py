"""Each classifier on 4,000 cases: one query at a time, against a large batch."""

from suite.problems import generate_problem
from suite.timing import check_results_match, print_heading, print_row

BATCH = 4000
SINGLES = 1000


def run() -> None:
    print_heading(
        "4,000 cases of 16 features, in microseconds a query",
        *("classifier", "classes", f"{BATCH:,} at once", "one at a time", "ratio"),
        *("first query, ms", "peak MB"),
    )
    kinds = ["coat", "ccoat-a", "calibrated", "ccoat-r", "weighted", "knn", "ihc"]
    for classes, names in ((2, kinds), (26, kinds[:2])):
        problem = generate_problem(4000, 16, classes, BATCH)
        for name in names:
            batch = problem.run_ccosil("classify", classifier=name)
            single = problem.run_ccosil("classify", classifier=name, single=True, queries=SINGLES)
            check_results_match((single.answer == batch.answer[:SINGLES]).all(), name)
            batch_latency, single_latency = (
                1e6 * batch.seconds / BATCH,
                1e6 * single.seconds / SINGLES,
            )
            first = 1e3 * single.first_seconds
            print_row(
                name,
                classes,
                batch_latency,
                single_latency,
                single_latency / batch_latency,
                first,
                single.megabytes,
            )
