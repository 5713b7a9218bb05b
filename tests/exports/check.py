"""Reads ccosil's files with NumPy and safetensors, and checks its neighbours against scikit-learn
and Faiss.

Run it as `tools/dev exports`.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import faiss
import numpy as np
from safetensors import safe_open
from sklearn.neighbors import NearestNeighbors

ROOT = Path(__file__).resolve().parents[2]
K = 5


def run_ccosil(*arguments: object) -> str:
    command = [str(argument) for argument in (ROOT / "build/bin/ccosil", *arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def check_exports(name: str, directory: Path) -> None:
    header, *lines = (ROOT / f"data/{name}.csv").read_text().splitlines(keepends=True)
    train, test, model = (
        directory / "train.csv",
        directory / "test.csv",
        directory / "model.safetensors",
    )
    train.write_text(header + "".join(lines[::2]))
    test.write_text(header + "".join(lines[1::2]))
    columns = range(header.count(","))
    x, queries = (np.loadtxt(f, delimiter=",", skiprows=1, usecols=columns) for f in (train, test))

    run_ccosil("train", train, "-o", model, "--classifier", "knn", "--k", K)
    for matrix in "ML":
        run_ccosil("export", model, "--matrix", matrix, "-o", directory / f"{matrix}.npy")
    m, factor = np.load(directory / "M.npy"), np.load(directory / "L.npy")
    np.testing.assert_allclose(m, factor @ factor.T, rtol=1e-9)

    with safe_open(model, "numpy") as file:
        assert file.metadata()["version"] == "2"
        weight = file.get_tensor("preprocessing.weight")
        np.testing.assert_array_equal(file.get_tensor("cases.values"), x)
        stored = file.get_tensor("similarity.embedding.L")
        np.testing.assert_allclose(weight[:, None] * stored, factor)

    search = NearestNeighbors(
        n_neighbors=K, algorithm="brute", metric="mahalanobis", metric_params={"VI": m}
    )
    expected_rows = search.fit(x).kneighbors(queries, return_distance=False)
    explanations = json.loads(run_ccosil("explain", model, test, "--json", "--cases", K))["rows"]
    for expected, explanation in zip(expected_rows, explanations, strict=True):
        actual = {case["row"] - 1 for case in explanation["supporting"] + explanation["opposing"]}
        assert actual == set(expected), (
            f"{name}, row {explanation['row']}: got {actual}, expected {expected}"
        )
    print(f"{name}: the same {K} neighbours for all {len(queries)} queries")


def check_faiss_on_vectors(directory: Path) -> None:
    random = np.random.default_rng(0)
    labels = np.arange(3000) % 20
    vectors = random.normal(size=(20, 96))[labels] + 2 * random.normal(size=(3000, 96))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    x, y, queries, model = (directory / name for name in ("x.npy", "y.npy", "q.npy", "model"))
    for path, values in ((x, vectors[:2500]), (y, labels[:2500]), (queries, vectors[2500:])):
        np.save(path, values)
    run_ccosil("train", x, "--labels-file", y, "-o", model)
    metric = json.loads(run_ccosil("export", model, "--json"))
    assert metric["distance"] == "cosine" and not metric["nonlinear_dimensions"]

    embedded = ((vectors - metric["centre"]) @ np.array(metric["L"])).astype(np.float32)
    faiss.normalize_L2(embedded)
    index = faiss.IndexFlatIP(embedded.shape[1])
    index.add(embedded[:2500])
    products, rows = index.search(embedded[2500:], K)
    lines = run_ccosil("search", model, queries, "--k", K).splitlines()
    ids, distances = np.loadtxt(lines, delimiter=",", skiprows=1, usecols=(2, 4), unpack=True)
    np.testing.assert_allclose(distances, 1 - products.ravel(), atol=1e-5)
    # Faiss's float32 products may swap two cases at nearly the same distance.
    assert np.mean(ids == rows.ravel() + 1) > 0.998
    print(f"vectors: Faiss finds the same {K} neighbours")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        check_faiss_on_vectors(Path(temporary_directory))
    for data in ("wine", "breast_cancer"):
        with tempfile.TemporaryDirectory() as temporary_directory:
            check_exports(data, Path(temporary_directory))
