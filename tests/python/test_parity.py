"""Python and the command line give one model. tests/parity compares the latter with C++."""

import io
import subprocess

import numpy as np
import pandas as pd
import pytest
from ccosil import CcosilClassifier, CcosilRegressor


def run_ccosil(*arguments):
    command = ["ccosil", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("estimator", "flags"),
    [
        (CcosilClassifier(id="key"), []),
        (CcosilClassifier(id="key", class_weight="balanced"), ["--class-weight", "balanced"]),
        (
            CcosilClassifier(id="key", preset="paper", epochs=3, random_state=5),
            ["--preset", "paper", "--epochs", "3", "--seed", "5"],
        ),
        (CcosilClassifier(id="key", classifier="knn", k=7), ["--classifier", "knn", "--k", "7"]),
        (CcosilRegressor(id="key"), ["--task", "regression"]),
    ],
)
def test_both_front_ends_train_the_same_model(estimator, flags, mixed_table, tmp_path):
    is_regression = isinstance(estimator, CcosilRegressor)
    label = "amount" if is_regression else "outcome"
    data, cli_model, python_model = (tmp_path / name for name in ("a.parquet", "cli", "python"))
    mixed_table.to_parquet(data)
    features = mixed_table.drop(columns=label)
    run_ccosil("train", data, "--label", label, "--id", "key", "-o", cli_model, *flags)
    estimator.fit(features, mixed_table[label]).save(python_model)

    method = "predict" if is_regression else "predict_proba"
    expected = getattr(estimator, method)(features)
    loaded = type(estimator).load(cli_model)
    np.testing.assert_array_equal(getattr(loaded, method)(features), expected)
    output = run_ccosil(
        "predict", python_model, data, *([] if is_regression else ["--probabilities"])
    )
    columns = pd.read_csv(io.StringIO(output), float_precision="round_trip")
    actual = columns["prediction" if is_regression else ["p_no", "p_yes"]]
    np.testing.assert_array_equal(actual, expected)
    assert run_ccosil("score", python_model, data) == run_ccosil("score", cli_model, data)
