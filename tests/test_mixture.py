import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import minmax_scale

from threeway import ThreeWayGaussianMixture as Mixture

WINE = minmax_scale(load_wine().data)
KINDS = ["full", "tied", "diag", "spherical"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("X", [WINE, WINE[:, :1], make_blobs(9001, 18, cluster_std=12, random_state=0)[0]])
def test_agrees_with_scikit_learn_from_the_same_start(X, kind):
    model = Mixture(3, covariance_type=kind, means_init=X[[0, 70, 150]], reg_covar=1e-6)
    start, *_ = model.steps(X)
    peer = GaussianMixture(
        3,
        covariance_type=kind,
        weights_init=start.weights,
        means_init=X[[0, 70, 150]],
        precisions_init=np.linalg.inv(start.covariances) if kind in KINDS[:2] else 1 / start.covariances,
    ).fit(X)
    assert (model.n_iter_, model.converged_) == (peer.n_iter_, peer.converged_)
    for name in "weights_", "means_", "covariances_":
        assert_allclose(getattr(model, name), getattr(peer, name), atol=1e-8)
    assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-8)
    assert model.log_likelihood_ == pytest.approx(peer.score(X))


def test_each_iteration_is_recorded_and_the_likelihood_rises():
    model = Mixture(3, max_iter=6, tol=0, reg_covar=0, random_state=0)
    records = list(model.steps(WINE))
    assert [record.iteration for record in records] == list(range(7))
    assert all(record.gain > 0 for record in records[1:])
    assert "max_iter" in records[-1].reason
    assert not model.converged_
    assert_array_equal(records[-1].covariances, model.covariances_)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("scale", "shift"), [(1, 1e6), (1e-6, 0), (1e-6, 1e-6), (1e5, 1e6)])
def test_identical_and_constant_columns_at_any_scale(scale, shift, kind):
    x = make_blobs(300, 1, centers=[[0], [3]], random_state=0)[0]
    X = np.hstack([x, x, np.full_like(x, 0.1)])
    unit, moved = (Mixture(2, covariance_type=kind, random_state=0).fit(Z) for Z in (X, X * scale + shift))
    assert unit.regions_.fringe.any()
    assert_array_equal(moved.regions_.core, unit.regions_.core)
    assert_array_equal(moved.regions_.fringe, unit.regions_.fringe)


def test_tight_distant_clusters_in_float32_keep_their_variance():
    X = np.float32([[20001], [20002], [20003], [30001], [30002], [30003]])
    assert_allclose(Mixture(2, random_state=0).fit(X).covariances_, 2 / 3, rtol=1e-3)


def test_log_odds_rank_rows_whose_posteriors_are_all_one():
    X, _ = make_blobs(100, centers=[[0, 0], [100, 0]], random_state=0)
    regions = Mixture(2, random_state=0).fit(X).regions_
    assert (regions.membership.max(axis=1) == 1).all()
    assert np.isfinite(regions.confidence).all()
    assert len(np.unique(regions.confidence)) == 100


def test_overlap_changes_only_the_fringes():
    X, _ = make_blobs(300, centers=[[0, 0], [2, 0]], random_state=0)
    both, best = (Mixture(2, overlap=overlap, random_state=0).fit(X).regions_ for overlap in (True, False))
    assert_array_equal(both.core, best.core)
    assert (both.fringe.sum(axis=1).max(), best.fringe.sum(axis=1).max()) == (2, 1)
    assert_allclose(1 / (1 + np.exp(-both.confidence)), both.membership.max(axis=1))


def test_the_default_start_finds_many_blobs_on_every_seed():
    X, y = make_blobs(800, centers=[[8 * i, 8 * j] for i in range(4) for j in range(4)], random_state=0)
    assert (
        min(adjusted_rand_score(y, Mixture(16, random_state=seed).fit(X).labels_) for seed in range(8)) > 0.99
    )


def test_a_mean_far_from_all_rows_leaves_an_empty_cluster():
    X = np.repeat(WINE[:, :1], 2, axis=1)
    regions = Mixture(2, means_init=[[0.5, 0.5], [1e9, 1e9]], max_iter=1).fit(X).regions_
    assert regions.sizes()["rows"].tolist() == [len(X), 0]


def test_wide_data_gets_diagonal_covariances():
    X, y = make_blobs(40, 20_000, centers=2, cluster_std=20, random_state=0)
    model = Mixture(2, random_state=0).fit(X)
    assert (model.covariance_type_, model.covariances_.shape) == ("diag", (2, 20_000))
    assert adjusted_rand_score(y, model.labels_) == 1
    with pytest.raises(ValueError, match="6.4 GB"):
        Mixture(2, covariance_type="full").fit(X)


def test_colon_has_finite_memberships(shared):
    X = pd.read_csv(shared / "data" / "colon.csv").drop(columns="class")
    regions = Mixture(2, random_state=0).fit(X).regions_
    assert np.isfinite(regions.confidence).all()
    assert_allclose(regions.membership.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance_type": "round"}, "covariance_type"),
        ({"means_init": [[0, 0]]}, "2 × 2"),
        ({"tol": -1}, "tol"),
        ({"reg_covar": 0}, "singular"),
        ({"reg_covar": 0, "covariance_type": "diag"}, "singular"),
        ({"alpha": 0.2}, "beta < alpha"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        Mixture(2, **options).fit([[0, 0], [1, 0], [5, 0], [6, 0]])
