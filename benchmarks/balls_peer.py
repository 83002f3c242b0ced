"""Time GranularBallReduct beside the same steps written with scikit-learn's KMeans, and show how it grows.

THREEWAY_DATA=DATA python benchmarks/balls_peer.py [wdbc landsat colon wide growth]

Both sides draw the same random starts, so they must keep the same columns. "wide" is 800 × 20,000 generated.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

import threeway as tw
from threeway.rough.ball_reduct import AttributeTrial
from threeway.rough.balls import GranularBalls

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests import oracles_balls


def load(dataset: str) -> tuple[np.ndarray, np.ndarray]:
    if dataset == "wide":
        return make_blobs(800, 20_000, centers=4, cluster_std=20, random_state=0)
    X, y = tw.load_dataset(dataset)
    return tw.datasets.minmax_recipe(X).to_numpy(), y.to_numpy()


def warm_up() -> None:
    X, y = make_blobs(100, 3, cluster_std=5, random_state=0)
    tw.GranularBallReduct(random_state=0).fit(X, y)
    oracles_balls.reduct(X, y, seed=0)


def measure(dataset: str) -> tuple[float, float, bool]:
    """Our seconds a fit, scikit-learn's, and whether both kept the same columns. Small sets run 5 seeds."""
    X, y = load(dataset)
    warm_up()
    seeds = range(5 if X.size < 100_000 else 1)
    ours = peer = 0.0
    equivalent = True
    for seed in seeds:
        model = tw.GranularBallReduct(random_state=seed)
        start = time.perf_counter()
        queue = [step.columns for step in model.steps(X, y) if isinstance(step, AttributeTrial)]
        middle = time.perf_counter()
        kept = oracles_balls.reduct(X, y, seed, queue=queue)
        ours, peer = ours + middle - start, peer + time.perf_counter() - middle
        equivalent &= kept == model.get_support(indices=True).tolist()
    return ours / len(seeds), peer / len(seeds), equivalent


def growth() -> pd.DataFrame:
    """Balls and seconds against rows, for 16 columns and eight overlapping blobs."""
    warm_up()
    lines = {}
    for n in 1_000, 3_000, 10_000, 30_000, 100_000, 1_000_000:
        X, y = make_blobs(n, 16, centers=8, cluster_std=7, random_state=0)
        fits = {"balls, s": GranularBalls(), "reduct, s": tw.GranularBallReduct()}
        if n <= 30_000:
            fits["reduct with no sample, s"] = tw.GranularBallReduct(max_rows=n)
        lines[n] = {}
        for name, model in fits.items():
            start = time.perf_counter()
            model.set_params(random_state=0).fit(X, y)
            lines[n][name] = round(time.perf_counter() - start, 2)
        lines[n]["balls"] = len(fits["balls, s"].balls_)
    return pd.DataFrame.from_dict(lines, orient="index").rename_axis("rows")


if __name__ == "__main__":
    for job in sys.argv[1:] or ["wdbc", "landsat"]:
        if job == "growth":
            print(growth())
        else:
            ours, peer, same = measure(job)
            print(f"{job}: ours {ours:.3f} s, scikit-learn {peer:.2f} s: {peer / ours:.1f}×; equal: {same}")
