"""One thread against two, on small and large inputs."""

from suite.problems import generate_problem
from suite.timing import print_heading, print_row


def run() -> None:
    print_heading("The speed on two threads, over that on one", "work", "150 rows", "20,000 rows")
    problems = [generate_problem(150, 4, 3, 150), generate_problem(20_000, 32, 10, 2000)]
    workloads: list[tuple[str, str, dict[str, object]]] = [
        ("The default fit", "fit", {}),
        ("Its predictions", "predict", {}),
        ("One query at a time", "predict", {"single": True, "queries": 100}),
        ("`E^R`, forward and backward", "step", {"loss": "triplets", "queries": 64}),
        ("k-NN", "neighbours", {}),
        ("CoAT", "classify", {"classifier": "coat"}),
        ("`explain`", "explain", {}),
        ("`judge`", "judge", {}),
        ("`prune`", "prune", {}),
    ]
    for title, work, options in workloads:
        times = [
            [p.run_ccosil(work, threads, **options).seconds for threads in (1, 2)] for p in problems
        ]
        print_row(title, *(f"{one / two:.2f}" for one, two in times))
