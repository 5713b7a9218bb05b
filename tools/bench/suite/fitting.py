"""The default model against mlpack's LMNN and scikit-learn's SVM, on real data."""

import mlpack
import numpy as np
from ccosil import CcosilClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from suite.problems import Problem, load_problem
from suite.timing import print_heading, print_row, time_call

TUNED_ON = ["large/satimage", "large/pendigits", "large/letter"]
OTHERS = ["extra/phoneme", "extra/waveform", "extra/htru2"]


def compare_with_lmnn(name: str, problem: Problem) -> None:
    result = problem.run_ccosil("fit")
    accuracy = (problem.run_ccosil("predict").answer == problem.truth).mean()
    settings = {"k": 3, "optimizer": "lbfgs", "max_iterations": 100, "update_interval": 10}
    seconds, matrix = time_call(
        lambda: mlpack.lmnn(input_=problem.x, labels=problem.y.copy(), seed=1, **settings)["output"]
    )
    knn = KNeighborsClassifier(3).fit(problem.x @ matrix.T, problem.y)
    baseline = knn.score(problem.queries @ matrix.T, problem.truth)
    linear_seconds, linear = time_call(
        lambda: CcosilClassifier(embedding="linear").fit(problem.x, problem.y)
    )
    print_row(
        *(name, result.seconds, f"{accuracy:.2%}"),
        *(linear_seconds, f"{linear.score(problem.queries, problem.truth):.2%}"),
        *(seconds, f"{baseline:.2%}", seconds / linear_seconds),
    )


def compare_with_svm(letter: Problem) -> None:
    print_heading(
        "Predicting on letter, in microseconds a query",
        *("queries at once", "ccosil", "accuracy", "RBF SVM", "accuracy", "ratio"),
    )
    svm = SVC(C=10).fit(letter.x, letter.y)

    def compare_latency(count: int, single: bool) -> None:
        result = letter.run_ccosil("predict", single=single, queries=count)
        batches = letter.queries[:count].reshape(count if single else 1, -1, letter.x.shape[1])
        seconds, predicted = time_call(
            lambda: [label for batch in batches for label in svm.predict(batch)]
        )
        truth = letter.truth[:count]
        print_row(
            1 if single else f"{count:,}",
            *(1e6 * result.seconds / count, f"{(result.answer == truth).mean():.2%}"),
            *(
                1e6 * seconds / count,
                f"{np.mean(predicted == truth):.2%}",
                seconds / result.seconds,
            ),
        )

    compare_latency(len(letter.queries), single=False)
    compare_latency(500, single=True)


def run() -> None:
    print_heading(
        "The default fit, in seconds",
        *("set", "default", "accuracy", "linear", "accuracy"),
        *("mlpack LMNN", "accuracy of its 3-NN", "LMNN over linear"),
    )
    problems = {name: load_problem(name) for name in TUNED_ON + OTHERS}
    for name, problem in problems.items():
        compare_with_lmnn(name.split("/")[1], problem)
    compare_with_svm(problems["large/letter"])
