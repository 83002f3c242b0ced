import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.base import BaseEstimator
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

import threeway as tw
from threeway.cluster.margin_kmeans import MarginKMeans
from threeway.comparison import Method, default_methods

X, Y = make_blobs(90, centers=[[0, 0], [4, 0], [0, 4]], cluster_std=1.3, random_state=0)
BLOBS = {"blobs": (X, Y)}
NOISY = {"noisy": (np.c_[np.random.default_rng(0).normal(size=(90, 8)), X], Y)}


def lines(methods, datasets=BLOBS, **options):
    return tw.compare(methods, datasets, 1, **options).scores.set_index("method")


class Slabs:
    """A user's class that owes nothing to scikit-learn."""

    def __init__(self, n_clusters):
        self.n_clusters = n_clusters

    def fit(self, X):
        self.labels_ = pd.qcut(X[:, 0], self.n_clusters, labels=False)


class Memoriser(BaseEstimator):
    def fit(self, X, y=None):
        self.used_labels_ = y is not None
        self.labels_ = np.zeros(len(X), int) if y is None else y
        return self


class Peeker(BaseEstimator):
    def fit(self, X, y=None):
        self.labels_ = np.zeros(len(X), int) if y is None else y
        return self


def test_a_method_that_only_drops_hard_rows_gains_nothing_against_the_control():
    def drop_hard_rows(X, n_clusters, random_state):
        model = KMeans(n_clusters, n_init=10, tol=0, random_state=random_state).fit(X)
        nearest, second, _ = np.sort(model.transform(X)).T
        return tw.Regions(np.eye(3)[model.labels_]).with_core(second > 2 * nearest)

    result = tw.compare({"dropper": drop_hard_rows}, BLOBS, 3)
    assert (result.scores["core_accuracy"] > result.scores["accuracy"] + 0.05).all()
    assert result.scores["gain"].tolist() == [0, 0, 0]
    assert result.wins("core_accuracy", "dropper", "accuracy") == (1, 1)
    assert result.wins("core_accuracy", "dropper", "control_accuracy") == (0, 1)


def test_every_kind_of_method_gets_k():
    methods = {
        "ours": tw.RoughKMeans(7),
        "clusterer": AgglomerativeClustering(7),
        "mixture": GaussianMixture(7),
        "pipeline": make_pipeline(PCA(1), GaussianMixture(7)),
        "nested": tw.ContractionExpansion(make_pipeline(PCA(2), KMeans(7))),
        "class": Slabs,
        "instance": Slabs(7),
        "labels": lambda X, k: [f"c{row % k}" for row in range(len(X))],
        "memberships": lambda X, n_clusters, seed: np.random.default_rng(seed).dirichlet(
            [1] * n_clusters, 90
        ),
        "own k": Method(KMeans(7), set_k=False),
    }
    scores = lines(methods)
    assert scores["n_clusters"].tolist() == [3] * 9 + [7]
    assert not scores["used_labels"].any()
    assert methods["clusterer"].n_clusters == methods["instance"].n_clusters == 7
    assert lines({"k-means": KMeans()}, n_clusters={"blobs": 5})["n_clusters"].item() == 5


def test_each_run_has_its_own_seed_at_any_depth():
    def model(seed=None):
        return tw.ContractionExpansion(KMeans(3, init="random", n_init=1, max_iter=1, random_state=seed))

    regions = tw.compare({"m": model()}, BLOBS, 3).regions
    assert all((regions["blobs", "m", seed].labels == model(seed).fit(X).labels_).all() for seed in range(3))
    assert (regions["blobs", "m", 0].labels != regions["blobs", "m", 1].labels).any()


def test_noise_is_fringe_and_not_a_cluster():
    noise = DBSCAN(0.8).fit_predict(X)
    regions = tw.compare({"m": DBSCAN(0.8)}, BLOBS, 1).regions["blobs", "m", 0]
    assert (regions.is_core == (noise >= 0)).all()
    assert regions.n_clusters == noise.max() + 1


def test_labels_go_only_to_methods_that_own_up_and_memorising_them_earns_nothing_unseen():
    methods = {
        "memoriser": Memoriser(),
        "function": lambda X, y: y,
        "blind": Method(Memoriser(), use_labels=False),
        "peeker": Peeker(),
    }
    result = tw.compare(methods, {"shuffled": (X, np.random.default_rng(0).permutation(Y))}, 2)
    assert result.summary()["accuracy"].to_dict() == pytest.approx(
        {"memoriser †": 1, "function †": 1, "blind": 1 / 3, "peeker": 1 / 3}
    )
    assert result.scores["unseen_accuracy"].between(0.1, 0.55).all()
    for shown in result.table(), result.against_control(), result.wilcoxon(), result.friedman().ranks, result:
        assert "memoriser †" in str(shown)


def test_a_reduct_is_scored_in_both_spaces_and_against_random_columns():
    method = make_pipeline(SelectKBest(k=2), KMeans(n_init=5))
    result = tw.compare({"m": method}, NOISY, 3)
    line, labels = result.scores.iloc[0], result.regions["noisy", "m", 0].labels
    assert (line["n_columns"], line["all_columns"], line["used_labels"]) == (2, 10, True)
    assert line["reduced_silhouette"] == pytest.approx(silhouette_score(X, labels))
    assert line["silhouette"] == pytest.approx(silhouette_score(NOISY["noisy"][0], labels))
    assert result.scores["unseen_accuracy"].mean() > 0.75 > result.scores["random_accuracy"].mean()
    assert result.wins("reduced_silhouette", "m", "silhouette") == (1, 1)
    assert (result.scores["random_silhouette"] > result.scores["silhouette"]).all()


def test_default_methods_run_on_a_mixed_table_with_gaps_in_it_and_in_its_classes():
    frame = pd.DataFrame(X, np.arange(90) * 3, ["a", "b"]).assign(kind=np.array(["u", "v", "w"])[Y])
    frame.iloc[::11, 0] = np.nan
    result = tw.compare(default_methods(), {"mixed": (frame, pd.Series(Y).where(np.arange(90) % 9 > 0))}, 1)
    scores = result.scores.set_index("method")
    assert scores[["accuracy", "core_share", "unseen_accuracy", "gain", "seconds"]].notna().all(axis=None)
    assert scores.index[scores["used_labels"]].tolist() == ["Set features", "GBT-GMM"]
    assert scores.loc[["Set features", "GBT-GMM"], "random_accuracy"].notna().all()
    assert scores.loc[["Set features", "Voting"], "all_columns"].tolist() == [3, 5]
    assert all(regions.index.equals(frame.index) for regions in result.regions.values())


def test_numbers_arrive_as_given_even_after_a_method_that_writes_to_them():
    def vandal(rows):
        rows[:] = 0
        return Y

    scores = lines(
        {"vandal": vandal, "next": lambda rows: np.where(np.array_equal(rows, X), Y, 0)}, {"d": (X + 0, Y)}
    )
    assert scores["accuracy"].tolist() == [1, 1]


def test_without_classes_there_are_internal_scores_only(tmp_path):
    result = tw.compare({"m": MarginKMeans(4)}, {"d": (X, None)}, 1)
    assert result.summary().columns.tolist() == ["core_share", "silhouette", "dbi", "seconds"]
    assert result.scores["n_clusters"].item() == 4
    assert "no accuracy, for: d." in str(result)
    assert all(path.stat().st_size for path in result.save(tmp_path))


def test_a_failure_gives_nan_and_its_reason_and_the_rest_go_on():
    methods = {"wide": make_pipeline(PCA(5), KMeans()), "short": lambda X: [0, 1], "fine": KMeans()}
    result = tw.compare(methods, BLOBS | NOISY, 1)
    assert result.scores["failed"].tolist() == [True, True, False, False, True, False]
    assert result.scores["accuracy"].isna().equals(result.scores["failed"])
    assert "wide failed on blobs: ValueError: n_components=5" in str(result)
    assert "for all 90 rows" in result.failures()["reason"].iloc[-1]
    assert result.summary()["accuracy"].isna().tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("methods", "datasets", "message"),
    [
        ([KMeans()], BLOBS, "methods must be a dict"),
        ({"m": "kmeans"}, BLOBS, "'m' is neither"),
        ({"m": KMeans()}, {"d": X}, "'d': Give it as a pair"),
        ({"m": KMeans()}, {"d": (X, Y[:5])}, "'d': y needs one class for each of 90"),
        ({"m": KMeans()}, {"d": (X[:, 0], Y)}, "rows × columns"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(methods, datasets, message):
    with pytest.raises(ValueError, match=message):
        tw.compare(methods, datasets)


def test_dask_workers_give_the_same_scores(tmp_path):
    from distributed import Client

    methods = {"ours": tw.RoughKMeans(), "mine": lambda X, k: np.arange(len(X)) % k}
    with Client(n_workers=1, host="127.0.0.1", dashboard_address=None), parallel_config("dask"):
        spread = tw.compare(methods, BLOBS, 2, cache=tmp_path).scores
    here = tw.compare(methods, BLOBS, 2).scores
    assert not here["failed"].any()
    pd.testing.assert_frame_equal(spread.drop(columns="seconds"), here.drop(columns="seconds"))
