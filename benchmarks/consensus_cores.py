"""The tables of docs/consensus.md about the default core: its size, its dependence on the seed, and k.

python benchmarks/consensus_cores.py [--write]
"""

import argparse
from itertools import combinations

import numpy as np
import pandas as pd
from consensus import publish
from sklearn.datasets import make_blobs, make_moons

import threeway as tw
from threeway import metrics
from threeway.datasets import BUNDLED, CAVEATS, minmax_recipe

SEEDS = range(3)


def bundled() -> pd.DataFrame:
    lines = {}
    for name in BUNDLED:
        X, y = tw.load_dataset(name)
        Z = minmax_recipe(X)
        fits = [tw.ThreeWayConsensus(y.nunique(), random_state=seed).fit(Z).regions_ for seed in SEEDS]
        pairs = combinations([regions.is_core for regions in fits], 2)
        encoded = tw.TableEncoder().fit_transform(X)
        lines[name + " ‡" * (name in CAVEATS)] = {
            "accuracy": np.mean([float(metrics.accuracy(regions, y)) for regions in fits]),
            "core accuracy": np.mean([float(metrics.core_accuracy(regions, y)) for regions in fits]),
            "core share": np.mean([regions.core_share for regions in fits]),
            "Jaccard between seeds": np.mean([(a & b).sum() / (a | b).sum() for a, b in pairs]),
            "classes": y.nunique(),
            "chosen k": tw.ThreeWayConsensus(n_runs=1, random_state=0).fit(encoded).n_clusters_,
        }
    return pd.DataFrame.from_dict(lines, "index").rename_axis("data set")


def generated() -> pd.DataFrame:
    rng = np.random.default_rng(1)
    line = [[0, 0], [10, 0], [20, 0]]
    tables = {
        "uniform noise, 500 × 2": (rng.random((500, 2)), 3),
        "uniform noise, 500 × 5": (rng.random((500, 5)), 3),
        "normal noise, 100 × 30": (rng.normal(size=(100, 30)), 3),
        "ten blobs, 1,000 × 8": (make_blobs(1000, 8, centers=10, random_state=1)[0], 10),
        "blobs of 1,000, 100 and 100 rows": (
            make_blobs([1000, 100, 100], centers=line, random_state=1)[0],
            3,
        ),
        "two moons, 500 rows": (make_moons(500, noise=0.05, random_state=1)[0], 2),
    }
    lines = {
        name: {
            "k": k,
            "core share": tw.ThreeWayConsensus(k, random_state=0).fit(X).regions_.core_share,
            "chosen k": tw.ThreeWayConsensus(n_runs=1, random_state=0).fit(X).n_clusters_,
        }
        for name, (X, k) in tables.items()
    }
    return pd.DataFrame.from_dict(lines, "index").rename_axis("table")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--write", action="store_true", help="rewrite the tables in docs/consensus.md")
    write = parser.parse_args().write
    publish({"cores": bundled(), "generated": generated()}, write)
