"""Sentence embeddings: classes, retrieval, novelty, new classes and pairs."""

import os
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
import onnxruntime
import pandas as pd
import torch
from ccosil import CcosilClassifier, CcosilTransformer, CcosilWarning
from huggingface_hub import hf_hub_download
from metric_learn import ITML
from pytorch_metric_learning import losses
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.preprocessing import normalize
from tokenizers import Tokenizer

from suite.problems import Array
from suite.timing import BIN, print_heading, print_row, time_call

ENCODER = "Xenova/all-MiniLM-L6-v2"


def encode_sentences(sentences: list[str]) -> Array:
    """The mean of the encoder's token states, at the length 1."""
    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json"))
    tokenizer.no_padding()
    session = onnxruntime.InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx"))
    tokens = pd.Series([encoding.ids for encoding in tokenizer.encode_batch(sentences)])
    vectors = np.zeros((len(tokens), 384), np.float32)
    # Sentences of one length need no padding.
    for _, group in tokens.groupby(tokens.map(len)):
        ids = np.array(group.tolist())
        inputs = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors[group.index] = session.run(None, {"input_ids": ids, **inputs})[0].mean(axis=1)
    result: Array = normalize(vectors)
    return result


def load_embeddings(name: str) -> tuple[Array, Array]:
    table = pd.read_csv(Path(os.environ["CCOSIL_DATA"], "text", f"{name}.csv"))
    cache = BIN.parent / f"{name}.npy"
    if not cache.exists():
        np.save(cache, encode_sentences(table.text.tolist()))
    return np.load(cache), table.category.to_numpy(str)


def compute_map_at_r(cases: Array, labels: Array, queries: Array, truth: Array) -> float:
    """In points, under the cosine."""
    relevant_counts = pd.Series(labels).value_counts()[truth].to_numpy()
    similarities = torch.from_numpy(normalize(queries) @ normalize(cases).T)
    nearest = similarities.topk(int(relevant_counts.max())).indices.numpy()
    ranks = np.arange(1, nearest.shape[1] + 1)
    hits = (labels[nearest] == truth[:, None]) & (ranks <= relevant_counts[:, None])
    return float(100 * np.mean((hits * hits.cumsum(1) / ranks).sum(1) / relevant_counts))


def compare_classifiers(name: str) -> None:
    (x, y), (queries, truth) = (load_embeddings(f"{name}_{part}") for part in ("train", "test"))
    seconds, model = time_call(lambda: CcosilClassifier().fit(x, y))
    baseline_seconds, baseline = time_call(
        lambda: LogisticRegression(C=30, max_iter=1000).fit(x, y)
    )
    transformer = CcosilTransformer().fit(x, y)
    map_at_r = compute_map_at_r(transformer.transform(x), y, transformer.transform(queries), truth)
    auc = ""
    if name == "clinc":
        outside = load_embeddings("clinc_oos")[0]
        novelty = model.score_novelty(np.concatenate([queries, outside]))
        auc = f"{roc_auc_score(np.arange(len(novelty)) >= len(queries), novelty):.4f}"
    for learner, fitted, extra in (
        ("ccosil", model, (f"{map_at_r:.1f}", auc, seconds)),
        ("logistic regression", baseline, ("", "", baseline_seconds)),
    ):
        accuracy = f"{100 * fitted.score(queries, truth):.2f}"
        print_row(name, learner, accuracy, log_loss(truth, fitted.predict_proba(queries)), *extra)


def compare_new_classes() -> None:
    print_heading("CLINC150: 120 intents trained, 30 added", "predictor", "all 150", "the new 30")
    (x, y), (queries, truth) = (load_embeddings(f"clinc_{part}") for part in ("train", "test"))
    random = np.random.default_rng(0)
    new_classes = random.choice(np.unique(y), 30, replace=False)
    old = np.flatnonzero(~np.isin(y, new_classes))
    added = np.concatenate([random.permutation(np.flatnonzero(y == c))[:10] for c in new_classes])
    model = CcosilClassifier().fit(x[old], y[old]).add_cases(x[added], y[added])
    cases = np.concatenate([old, added])
    for name, predictions in (
        ("ccosil", model.predict(queries)),
        ("raw cosine 1-NN", y[cases][(queries @ x[cases].T).argmax(1)]),
    ):
        is_correct = predictions == truth
        print_row(
            name, 100 * is_correct.mean(), 100 * is_correct[np.isin(truth, new_classes)].mean()
        )


def fit_linear_layer(x: Array, pairs: Array, similar: Array) -> Callable[[Array], Array]:
    """Ten epochs of pytorch-metric-learning's contrastive loss, from the identity."""
    torch.manual_seed(0)
    weight = torch.eye(x.shape[1], requires_grad=True)
    optimizer = torch.optim.Adam([weight], 1e-3)
    loss = losses.ContrastiveLoss(pos_margin=0.3, neg_margin=1.2)
    rows, indices, mask = torch.tensor(x), torch.tensor(pairs), torch.tensor(similar)
    for batch in (b for _ in range(10) for b in torch.split(torch.randperm(len(pairs)), 256)):
        first, second = (rows[indices[batch]] @ weight).unbind(1)
        positives, negatives = mask[batch].nonzero()[:, 0], (~mask[batch]).nonzero()[:, 0]
        optimizer.zero_grad()
        loss(first, None, (positives, positives, negatives, negatives), second).backward()
        optimizer.step()
    return lambda queries: queries @ weight.detach().numpy()


def fit_itml(x: Array, pairs: Array, similar: Array) -> Callable[[Array], Array]:
    """One pass over the pairs. metric-learn's input checks predate scikit-learn 1.8."""
    with (
        patch("metric_learn._util.check_X_y", lambda rows, labels, **_: (rows, labels)),
        patch("metric_learn._util.check_array", lambda rows, **_: rows),
    ):
        components = ITML(max_iter=1).fit(x[pairs].astype(float), 2 * similar - 1).components_
    return lambda queries: queries @ components.T


def compare_pair_learners() -> None:
    print_heading("Banking77 from 20,000 pairs", "learner", "MAP@R", "fit, s")
    (x, y), (queries, truth) = (load_embeddings(f"banking_{part}") for part in ("train", "test"))
    random = np.random.default_rng(0)
    first = random.integers(len(x), size=20_000)
    similar = np.arange(len(first)) % 2 == 0
    second = [
        random.choice(np.flatnonzero(((y == y[row]) == is_similar) & (np.arange(len(y)) != row)))
        for row, is_similar in zip(first, similar, strict=True)
    ]
    pairs = np.stack([first, second], axis=1)
    learners: dict[str, Callable[[], Callable[[Array], Array]]] = {
        "raw cosine": lambda: np.asarray,
        "ccosil": lambda: CcosilTransformer().fit_pairs(x, pairs, similar).transform,
        "pytorch-metric-learning": lambda: fit_linear_layer(x, pairs, similar),
        "ITML, 1 pass": lambda: fit_itml(x, pairs, similar),
    }
    for name, fit in learners.items():
        seconds, transform = time_call(fit)
        print_row(name, compute_map_at_r(transform(x), y, transform(queries), truth), seconds)


def time_addition() -> None:
    print_heading("Adding one case to 100,000", "fit, s", "add, ms", "add and search, ms")
    random = np.random.default_rng(0)
    x = random.normal(size=(100_050, 32)).astype(np.float32)
    y = (x[:, 0] + x[:, 1] * x[:, 2] > 0).astype(int)
    fit_seconds, model = time_call(lambda: CcosilClassifier().fit(x[:100_000], y[:100_000]))
    seconds = []
    for row in range(100_000, len(x)):
        start = time.perf_counter()
        model.add_cases(x[row : row + 1], y[row : row + 1])
        added = time.perf_counter()
        model.kneighbors(x[:1])
        seconds.append((added - start, time.perf_counter() - start))
    print_row(fit_seconds, *(1e3 * np.median(seconds, axis=0)))


def run() -> None:
    warnings.simplefilter("ignore", CcosilWarning)
    print_heading(
        "all-MiniLM-L6-v2 embeddings",
        *("data", "learner", "accuracy", "log loss", "MAP@R", "out-of-scope AUC", "fit, s"),
    )
    for name in ("banking", "clinc"):
        compare_classifiers(name)
    compare_new_classes()
    compare_pair_learners()
    time_addition()
