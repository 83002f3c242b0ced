"""Each method beside another tool that does the same work. speed.py runs these."""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import balls_peer
import nbformat
import numpy as np
import pandas as pd
import reduct_peer
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import threeway as tw
from threeway.cluster.voting import KMeansRun

Row = dict[str, str]


class Missing(Exception):
    """A job needs something that this machine lacks."""


def blobs(n: int = 100_000) -> tuple[np.ndarray, np.ndarray]:
    """Eight overlapping blobs in 16 columns; 15% of the rows are nearer to another blob's centre."""
    return make_blobs(n, 16, centers=8, cluster_std=8, random_state=0)


def dataset(name: str) -> tuple[pd.DataFrame, pd.Series]:
    folder = os.environ.get("THREEWAY_DATA")
    if name not in tw.datasets.BUNDLED and not (folder and Path(folder, f"{name}.csv").exists()):
        raise Missing(f"THREEWAY_DATA must name a folder that holds {name}.csv")
    return tw.load_dataset(name)


def numbers(name: str) -> tuple[np.ndarray, int]:
    """The rows and the number of clusters."""
    if name == "100,000 × 16":
        return blobs()[0], 8
    if name == "800 × 20,000":
        return balls_peer.load("wide")[0], 4
    X, y = dataset(name)
    return np.ascontiguousarray(tw.datasets.minmax_recipe(X)), y.nunique()


def race(*sides: Callable[[], Any], budget: float = 12) -> tuple[list[float], list[Any]]:
    """Median seconds and the results. After a warm-up the sides take turns, up to seven times."""
    start = time.perf_counter()
    results, rounds = [side() for side in sides], []
    while not rounds or (len(rounds) < 7 and time.perf_counter() - start < budget):
        rounds.append([])
        for side in sides:
            time.sleep(0.2)  # the other side's idle threads spin for a while
            before = time.perf_counter()
            side()
            rounds[-1].append(time.perf_counter() - before)
    return np.median(rounds, axis=0).tolist(), results


def verdict(same: bool, check: str) -> str:
    return f"{'yes' if same else 'NO'}: {check}"


def row(job: str, beside: str, ours: float, peer: float, target: float | None, same: bool, check: str) -> Row:
    return {
        "Job": job,
        "Beside": beside,
        "Ours, s": f"{ours:.3g}",
        "Theirs, s": f"{peer:.3g}",
        "Speed-up": f"{peer / ours:.{1 if peer > ours else 2}f}×",
        "Target": "none"
        if target is None
        else f"{target:g}×, {'met' if peer / ours >= target else '**missed**'}",
        "Equivalent": verdict(same, check),
    }


def fifty_kmeans(X: np.ndarray, k: int) -> list[KMeans]:
    return [KMeans(k, n_init=1, random_state=seed).fit(X) for seed in range(50)]


def voting(name: str, target: float) -> Iterator[Row]:
    X, k = numbers(name)
    model = tw.VotingKMeans(k, random_state=0)
    (ours, peer), (_, fits) = race(lambda: model.fit(X), lambda: fifty_kmeans(X, k))
    runs = [record for record in model.steps(X) if isinstance(record, KMeansRun)]
    same = all((KMeans(k, init=run.start, n_init=1).fit(X).labels_ == run.labels).all() for run in runs[:3])
    check = f"same labels from the same starts; {model.n_iter_} and {sum(f.n_iter_ for f in fits)} iterations"
    yield row(f"`VotingKMeans`, {name}", "50 `KMeans` fits", ours, peer, target, same, check)


def voting_beside_faiss() -> Iterator[Row]:
    import faiss

    X, k = numbers("100,000 × 16")
    model = tw.VotingKMeans(k, random_state=0)
    best = min(record.inertia for record in model.steps(X) if isinstance(record, KMeansRun))
    single = X.astype(np.float32)
    options = {
        "niter": round(model.n_iter_ / 50),
        "max_points_per_centroid": len(X),  # it would otherwise train on a sample
        "init_method": faiss.ClusteringInitMethod_KMEANS_PLUS_PLUS,
    }
    (ours, peer), (_, inertia) = race(
        lambda: model.fit(X),
        lambda: [faiss.Kmeans(16, k, seed=s, **options).train(single) for s in range(50)],
    )
    same = abs(min(inertia) / best - 1) < 1e-3
    beside = f"50 faiss runs of {options['niter']} iterations, float32"
    yield row(
        "`VotingKMeans`, 100,000 × 16, again", beside, ours, peer, None, same, "best inertia within 0.1%"
    )


def mixture(name: str, kind: str, target: float) -> Iterator[Row]:
    X, k = numbers(name)
    warnings.simplefilter("ignore", ConvergenceWarning)
    options = {"covariance_type": kind, "max_iter": 20, "tol": 0, "reg_covar": 1e-6, "random_state": 0}
    model = tw.ThreeWayGaussianMixture(k, **options)
    (ours, peer), _ = race(lambda: model.fit(X), lambda: GaussianMixture(k, **options).fit(X))
    start = next(model.steps(X))
    precisions = np.linalg.inv(start.covariances) if kind == "full" else 1 / start.covariances
    twin = GaussianMixture(
        k, weights_init=start.weights, means_init=start.means, precisions_init=precisions, **options
    )
    same = np.abs(twin.fit(X).means_ - model.means_).max() < 1e-8
    job, check = f"`ThreeWayGaussianMixture`, {name}, 20 iterations", "means within 1e-8 from the same start"
    yield row(job, f"`GaussianMixture`, {kind}", ours, peer, target, same, check)


def on_one_thread(job: Callable[[], Iterator[Row]]) -> Iterator[Row]:
    """A second thread does not always help scikit-learn, so the main pairs are also shown without it."""
    with threadpool_limits(1):
        (result,) = job()
    yield result | {"Job": f"{result['Job']}, one thread each", "Target": "none"}


def balls(name: str, target: float) -> Iterator[Row]:
    if name != "wide":
        dataset(name)
    ours, peer, same = balls_peer.measure(name)
    job = f"`GranularBallReduct`, {'800 × 20,000' if name == 'wide' else name}"
    yield row(job, "the same steps on `KMeans`", ours, peer, target, same, "same columns")


def reduct() -> Iterator[Row]:
    if "SKROUGH_PYTHON" not in os.environ:
        raise Missing("SKROUGH_PYTHON must name a Python that has scikit-rough")
    ours, peer, same = reduct_peer.measure()
    yield row(
        "`find_reduct`, 1,000,000 × 30", "scikit-rough, greedy", ours, peer, 2, same, "same positive region"
    )


def set_features() -> Iterator[Row]:
    from kmodes.kmodes import KModes

    X, y = dataset("mushroom")
    cells = X.astype(object).fillna("?").to_numpy(dtype=str)
    (ours, peer), fits = race(
        lambda: tw.SetFeatureClustering(2).fit(X), lambda: KModes(2, n_init=1, random_state=0).fit(cells)
    )
    our_ari, peer_ari = (adjusted_rand_score(y, fit.labels_) for fit in fits)
    check = f"another method, ARI no more than 0.05 lower: {our_ari:.2f} and {peer_ari:.2f}"
    yield row(
        "`SetFeatureClustering`, mushroom",
        "`kmodes`, one start",
        ours,
        peer,
        20,
        our_ari > peer_ari - 0.05,
        check,
    )


def consensus() -> Iterator[Row]:
    X, y = blobs()
    model = tw.ThreeWayConsensus(8, random_state=0)
    (ours, peer), (_, fits) = race(lambda: model.fit(X), lambda: fifty_kmeans(X, 8))
    our_ari, peer_ari = (
        adjusted_rand_score(y, fit.labels_) for fit in (model, min(fits, key=lambda f: f.inertia_))
    )
    check = f"another method, ARI no more than 0.05 lower: {our_ari:.2f} and {peer_ari:.2f}"
    yield row(
        "`ThreeWayConsensus`, 100,000 × 16",
        "50 `KMeans` fits",
        ours,
        peer,
        1,
        our_ari > peer_ari - 0.05,
        check,
    )


def python(*words: Any, **env: str) -> float:
    """The seconds that a new Python takes."""
    start = time.perf_counter()
    subprocess.run([sys.executable, *words], check=True, capture_output=True, env=os.environ | env)
    return time.perf_counter() - start


def report() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        bare, out = Path(folder, "bare.ipynb"), Path(folder, "report")
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("import sklearn, seaborn")])
        notebook.metadata["kernelspec"] = {"name": "python3", "language": "python", "display_name": "Python"}
        nbformat.write(notebook, bare)
        path = (
            f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # where papermill finds Python
        )
        (ours, peer), _ = race(
            lambda: python("-m", "threeway", "report", "--out", out),
            lambda: python("-m", "papermill", bare, Path(folder, "ran.ipynb"), PATH=path),
            budget=35,
        )
        whole = len(pd.read_csv(out / "assignments.csv")) == len(tw.load_dataset("penguins")[0])
    beside = "papermill importing scikit-learn and seaborn"
    yield row(
        "`threeway report`, penguins", beside, ours, peer, 0.25, whole, "both finish; every row assigned"
    )


def compiling() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        command = "-m", "threeway", "report", "--out", Path(folder, "report")
        first, second = (python(*command, NUMBA_CACHE_DIR=str(Path(folder, "cache"))) for _ in range(2))
    yield {
        "Job": "`threeway report`, penguins",
        "First run, s": f"{first:.1f}",
        "Second run, s": f"{second:.1f}",
        "Compiling, s": f"{first - second:.1f}",
        "Target": f"20 s, {'met' if first - second <= 20 else '**missed**'}",
    }


JOBS = {
    "voting": partial(voting, "100,000 × 16", 4),
    "faiss": voting_beside_faiss,
    "voting-wine": partial(voting, "wine", 8),
    "mixture": partial(mixture, "100,000 × 16", "full", 8),
    "voting-1": partial(on_one_thread, partial(voting, "100,000 × 16", 4)),
    "mixture-1": partial(on_one_thread, partial(mixture, "100,000 × 16", "full", 8)),
    "balls-wdbc": partial(balls, "wdbc", 30),
    "balls-landsat": partial(balls, "landsat", 8),
    "reduct": reduct,
    "set-features": set_features,
    "consensus": consensus,
    "report": report,
}
WIDE_JOBS = {
    "voting-colon": partial(voting, "colon", 1),
    "voting-wide": partial(voting, "800 × 20,000", 1),
    "mixture-colon": partial(mixture, "colon", "diag", 1),
    "mixture-wide": partial(mixture, "800 × 20,000", "diag", 1),
    "balls-colon": partial(balls, "colon", 1),
    "balls-wide": partial(balls, "wide", 1),
}
