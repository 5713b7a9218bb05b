"""Predicting each row of electricity and then learning it, against river."""

import json

import pandas as pd
from river import neighbors

from suite.problems import get_dataset_path
from suite.timing import print_heading, print_row, run_program, time_call


def run() -> None:
    path = get_dataset_path("large/electricity")
    print_heading("A stream, with a memory of 1,000", "learner", "rows a second", "accuracy")
    result = json.loads(run_program("ccosil", "stream", path, "--memory", 1000, "--json").output)
    print_row("`ccosil stream`", result["rows_per_second"], f"{result['accuracy']:.1%}")

    table = pd.read_csv(path)
    labels = table.pop("class").tolist()
    rows = table.to_dict("records")

    def run_river() -> int:
        engine = neighbors.LazySearch(window_size=1000)
        model = neighbors.KNNClassifier(n_neighbors=1, engine=engine)
        correct_count = 0
        for features, label in zip(rows, labels, strict=True):
            correct_count += model.predict_one(features) == label
            model.learn_one(features, label)
        return correct_count

    seconds, correct_count = time_call(run_river)
    print_row("river, exact 1-NN", len(rows) / seconds, f"{correct_count / len(rows):.1%}")
    repeats = sum(a == b for a, b in zip(labels, labels[1:], strict=False))
    print_row("the previous label", "", f"{repeats / len(rows):.1%}")
