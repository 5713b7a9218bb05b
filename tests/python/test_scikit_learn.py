"""The estimators follow scikit-learn's conventions."""

import pickle

import numpy as np
import pytest
from ccosil import CcosilClassifier, CcosilRegressor, CcosilTransformer, IhcClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

pytestmark = pytest.mark.filterwarnings("ignore::ccosil.CcosilWarning")


def list_expected_failures(_estimator):
    return {
        "check_sample_weight_equivalence_on_dense_data": (
            "training draws folds and batches of rows, so a weight of 2 equals a repeated row only "
            "in expectation, as in scikit-learn's own forests"
        )
    }


@parametrize_with_checks(
    [CcosilClassifier(), CcosilRegressor(), CcosilTransformer(), IhcClassifier()],
    expected_failed_checks=list_expected_failures,
)
def test_estimator_check(estimator, check):
    check(estimator)


def test_pipeline_and_parallel_search(blobs):
    pipeline = make_pipeline(CcosilTransformer(), KNeighborsClassifier())
    search = GridSearchCV(pipeline, {"ccosiltransformer__rank": [1, 2]}, n_jobs=2, cv=3)
    assert search.fit(*blobs).best_params_ == {"ccosiltransformer__rank": 2}
    assert search.best_score_ > 0.9


def test_cross_validation_on_a_table(mixed_table):
    features = mixed_table.drop(columns=["key", "outcome", "amount"])
    assert cross_val_score(CcosilClassifier(), features, mixed_table.outcome, cv=3).min() > 0.85
    assert cross_val_score(CcosilRegressor(), features, mixed_table.amount, cv=3).min() > 0.7


def test_pickle_keeps_predictions_and_labels(blobs):
    rows, codes = blobs
    model = CcosilClassifier().fit(rows, np.array(["10", "9", "100"])[codes])
    restored = pickle.loads(pickle.dumps(model))
    assert list(restored.classes_) == ["10", "100", "9"]
    np.testing.assert_array_equal(restored.predict_proba(rows), model.predict_proba(rows))
    likeliest = restored.classes_[restored.predict_proba(rows).argmax(1)]
    np.testing.assert_array_equal(restored.predict(rows), likeliest)


def test_transformer_gives_its_matrices(blobs):
    rows, labels = blobs
    transformer = CcosilTransformer().fit(rows, labels)
    components = transformer.components_
    expected = (rows - transformer.mean_) @ components.T
    np.testing.assert_allclose(transformer.transform(rows), expected, atol=1e-4)
    np.testing.assert_allclose(transformer.get_mahalanobis_matrix(), components.T @ components)
    frame = transformer.set_output(transform="pandas").transform(rows)
    assert list(frame.columns) == [f"ccosiltransformer{i}" for i in range(len(components))]


def test_random_state_decides_the_model(blobs):
    first, same, other = (
        CcosilTransformer(random_state=seed).fit(*blobs).components_ for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, same)
    assert not np.array_equal(first, other)


def test_sample_weight_shifts_the_probabilities():
    rows = np.random.default_rng(0).normal(size=(400, 2))
    labels = np.arange(400) % 2
    model = CcosilClassifier().fit(rows, labels, sample_weight=1 + 3 * labels)
    assert model.predict_proba(-rows)[:, 1].mean() == pytest.approx(0.8, abs=0.05)


def test_partial_fit_does_not_depend_on_batches_or_pickling(blobs):
    rows, labels = blobs
    model = IhcClassifier(memory=50)
    for batch in np.array_split(np.arange(240), 7):
        model.partial_fit(rows[batch], labels[batch], classes=[0, 1, 2, 3])
        model = pickle.loads(pickle.dumps(model))
    expected = IhcClassifier(memory=50).fit(rows, labels).predict_proba(rows)
    np.testing.assert_array_equal(model.predict_proba(rows), np.pad(expected, ((0, 0), (0, 1))))
