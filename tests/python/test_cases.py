"""Search, updates, explanations, intervals and relations."""

import numpy as np
import pytest
from ccosil import CcosilClassifier, CcosilRegressor, CcosilTransformer


def test_neighbours_follow_updates(blobs):
    rows, labels = blobs
    model = CcosilClassifier().fit(rows, labels)
    distances, indices = model.kneighbors(rows, 3)
    np.testing.assert_array_equal(indices[:, 0], np.arange(240))
    assert (np.diff(distances) >= 0).all()
    new_rows = rows[:6] - [6, 6, 0, 0, 0]
    model.add_cases(new_rows, [7] * 6).remove_cases(indices=[0, 5])
    assert list(model.classes_) == [0, 1, 2, 7]
    assert model.predict(new_rows[:1] + 0.01) == [7]
    assert model.kneighbors(new_rows[:1], 1, return_distance=False) == [[240]]
    assert not np.isin([0, 5], model.kneighbors(rows, 3, return_distance=False)).any()
    with pytest.raises(ValueError, match="indices="):
        model.remove_cases([1])


def test_a_large_model_searches_its_index_unless_it_is_exact(tmp_path):
    rows = np.random.default_rng(0).normal(size=(51_000, 3))
    indexed = CcosilTransformer().fit(rows)
    exact = CcosilTransformer(exact=True).fit(rows)
    indexed.save(tmp_path / "indexed")
    exact.save(tmp_path / "exact")
    assert b"index.search.assignments" in (tmp_path / "indexed").read_bytes()
    assert b"index.search.assignments" not in (tmp_path / "exact").read_bytes()
    queries = rows[:1000] + 0.1
    expected = exact.kneighbors(queries)[0]
    assert (indexed.kneighbors(queries)[0] <= expected[:, -1:]).mean() >= 0.99
    loaded = CcosilTransformer.load(tmp_path / "indexed", exact=True)
    np.testing.assert_array_equal(loaded.kneighbors(queries)[0], expected)


def test_cases_keep_the_ids_of_a_column(mixed_table):
    features, labels = mixed_table[["key", "amount", "city"]], mixed_table.outcome
    model = CcosilClassifier(id="key").fit(features[:200], labels[:200])
    model.add_cases(features[200:], labels[200:]).remove_cases(["k000"])
    found = model.get_ids(model.kneighbors(features[-3:], 1, return_distance=False))
    assert list(found[:, 0]) == ["k297", "k298", "k299"]
    with pytest.raises(ValueError, match="'k299' already"):
        model.add_cases(features[-1:], labels[-1:])


def test_explanations_add_up(mixed_table):
    features = mixed_table[["size", "city", "member"]]
    labels = mixed_table.outcome == "yes"
    model = CcosilClassifier().fit(features, labels)
    queries = features.head(20)
    for explanation, probabilities in zip(
        model.explain(queries), model.predict_proba(queries), strict=True
    ):
        assert explanation.prediction == model.classes_[probabilities.argmax()]
        assert explanation.output == pytest.approx(abs(np.diff(np.log(probabilities))[0]))
        total = explanation.baseline + sum(explanation.contributions.values())
        assert total == pytest.approx(explanation.output)
        assert all(case.label == labels[case.index] for case in explanation.supporting)
    assert list(model.compute_column_importance()) == ["size", "city", "member"]
    assert model.predict_set(queries, 0.9).any(axis=1).all()


def test_intervals_cover_and_novelty_flags(mixed_table):
    features, targets = mixed_table[["size", "member"]], mixed_table.amount
    model = CcosilRegressor().fit(features[:150], targets[:150])
    lower, upper = model.predict_interval(features[150:], 0.8).T
    assert targets[150:].between(lower, upper).mean() == pytest.approx(0.8, abs=0.1)
    assert model.score_novelty(features[:1].assign(size=40.0)) > 0.99
    assert model.explain(features[:1])[0].prediction == pytest.approx(
        model.predict(features[:1])[0]
    )


def test_pairs_and_triplets_need_no_labels(blobs):
    rows, labels = blobs
    anchors = np.arange(240)
    triplets = np.stack([anchors, (anchors + 3) % 240, (anchors + 1) % 240], axis=1)
    pairs = np.concatenate([triplets[:, :2], triplets[:, ::2]])
    for transformer in (
        CcosilTransformer().fit_triplets(rows, triplets),
        CcosilTransformer().fit_pairs(rows, pairs, np.arange(480) < 240),
    ):
        weights = transformer.get_mahalanobis_matrix().diagonal()
        assert weights[:2].min() > 2 * weights[2:].max()
        nearest = transformer.kneighbors(rows, 5, return_distance=False)
        assert (labels[nearest] == labels[:, None]).mean() > 0.9
