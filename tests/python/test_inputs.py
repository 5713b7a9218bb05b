"""Tables, arrays, errors, warnings and signals."""

import importlib
import os
import signal
import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from ccosil import CcosilClassifier, CcosilRegressor, CcosilWarning, _compatibility


def test_pandas_polars_and_arrow_give_one_model(mixed_table):
    frame = mixed_table.drop(columns=["key", "outcome"]).astype({"grade": str}).sample(frac=1)
    frame["grade"] = frame.grade.astype("category")
    labels = mixed_table.outcome[frame.index]
    expected = CcosilClassifier().fit(frame, labels).predict_proba(frame)
    for table in (pl.from_pandas(frame), pa.Table.from_pandas(frame, preserve_index=False)):
        model = CcosilClassifier().fit(table, labels)
        assert list(model.feature_names_in_) == list(frame.columns)
        np.testing.assert_array_equal(model.predict_proba(table), expected)
        np.testing.assert_array_equal(model.predict_proba(frame[frame.columns[::-1]]), expected)


def test_declared_types_and_missing_cells_are_kept(mixed_table):
    features = mixed_table.drop(columns=["outcome", "amount"])
    model = CcosilClassifier(id="key").fit(features, mixed_table.outcome)
    for row, explanation in zip(features.itertuples(), model.explain(features), strict=True):
        assert explanation.cells["city"] == (None if pd.isna(row.city) else row.city)
        assert explanation.cells["size"] == (None if pd.isna(row.size) else row.size)
        assert explanation.cells["grade"] == str(row.grade)
        assert pd.Timestamp(explanation.cells["joined"]).date() == row.joined.date()


def test_arrays_tensors_and_lists_give_one_model(blobs):
    rows, labels = blobs
    rows[3, 1] = np.nan
    expected = CcosilClassifier().fit(rows, labels).predict_proba(rows)
    for convert in (torch.tensor, np.ndarray.tolist, np.asfortranarray):
        model = CcosilClassifier().fit(convert(rows), convert(labels))
        np.testing.assert_array_equal(model.predict_proba(convert(rows)), expected)
    model = CcosilClassifier().fit(rows, labels)
    queries = rows.copy()
    rows[:] = 0
    np.testing.assert_array_equal(model.predict_proba(queries), expected)
    np.testing.assert_array_equal(model.predict_proba(pd.DataFrame(queries)), expected)


def test_errors_are_pythons(blobs, tmp_path):
    rows, labels = blobs
    with pytest.raises(ValueError, match="`distance` must be one of euclidean"):
        CcosilClassifier(distance="taxi").fit(rows, labels)
    with pytest.raises(TypeError, match="`epochs`"):
        CcosilClassifier(epochs="many").fit(rows, labels)
    with pytest.raises(ValueError, match="infinite"):
        CcosilClassifier().fit(np.where(rows > 5, np.inf, rows), labels)
    with pytest.raises(ValueError, match="240 rows, but there are 239 labels"):
        CcosilClassifier().fit(pd.DataFrame(rows), labels[1:])
    with pytest.raises(ValueError, match="missing"):
        CcosilClassifier().fit(rows, ["a", "b", None] * 80)
    with pytest.raises(ValueError, match="named columns"):
        CcosilClassifier(categorical=["1"]).fit(rows, labels)
    with pytest.raises(OSError, match="absent"):
        CcosilClassifier.load(tmp_path / "absent")
    CcosilClassifier().fit(rows, labels).save(tmp_path / "model")
    with pytest.raises(ValueError, match="not a regressor"):
        CcosilRegressor.load(tmp_path / "model")


def test_warnings_have_codes(mixed_table):
    features = mixed_table[["key", "amount", "city"]]
    with pytest.warns(CcosilWarning, match="left out the column 'key'"):
        model = CcosilClassifier().fit(features, mixed_table.outcome)
    with pytest.warns(CcosilWarning, match="Bern") as records:
        model.predict(features.head(1).assign(city="Bern"))
    assert records[0].message.code == "unknown_categories"
    assert records[0].filename == __file__


def test_ctrl_c_stops_a_fit_that_has_released_the_gil(blobs):
    model = CcosilClassifier(epochs=10**9)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*blobs)
    assert not hasattr(model, "n_features_in_")


def test_verbose_prints_each_epoch(blobs, capsys):
    CcosilClassifier(epochs=3, verbose=True).fit(*blobs)
    assert capsys.readouterr().err.splitlines()[-1].startswith("epoch 3 of 3: loss")


def test_another_torch_is_an_import_error(monkeypatch):
    monkeypatch.setattr(torch, "__version__", "2.1.0+cpu")
    with pytest.raises(ImportError, match=r"but torch 2\.1\.0\+cpu is installed"):
        importlib.reload(_compatibility)
