"""The default fit against scikit-learn's NCA, which takes minutes and gigabytes."""

from functools import partial

from sklearn.neighbors import NeighborhoodComponentsAnalysis

from suite.problems import load_problem
from suite.timing import print_heading, print_row, time_call


def run() -> None:
    print_heading("The default fit, in seconds", "set", "ccosil", "scikit-learn NCA", "ratio")
    for name in ("satimage", "pendigits"):
        problem = load_problem(f"large/{name}")
        seconds = problem.run_ccosil("fit").seconds
        nca = NeighborhoodComponentsAnalysis(random_state=0)
        nca_seconds = time_call(partial(nca.fit, problem.x, problem.y))[0]
        print_row(name, seconds, nca_seconds, nca_seconds / seconds)
