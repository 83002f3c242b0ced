"""Averaging clusterings whose clusters are numbered differently, and judging one without labels."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

NEIGHBOURS = 10
STARTS, ROUNDS = 5, 4
LEAST_CUT = 0.01
POWER = 3


def align(votes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Renumber the clusters of each voter (``votes`` is voters × clusters × rows) to agree with the mean.

    Return each voter's order of clusters, and the weighted mean. Matching and averaging alternate as in
    k-means, from a few starts; the sharpest mean is the one that the voters are closest to.
    """
    results = []
    for mean in votes[:STARTS]:
        for _ in range(ROUNDS):
            orders = np.array([linear_sum_assignment(-mean @ vote.T)[1] for vote in votes])
            mean = np.tensordot(weights, votes[np.arange(len(votes))[:, None], orders], axes=1)
        results.append((orders, mean))
    return max(results, key=lambda result: np.square(result[1]).sum())


def neighbours(rows: np.ndarray) -> np.ndarray:
    """Each row's nearest rows. Copies of a row count once, and not as its neighbours."""
    distinct, first, inverse = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    count = min(NEIGHBOURS, max(1, len(distinct) // 5))
    found = KDTree(distinct).query(distinct, range(2, count + 2) if len(distinct) > 1 else [1])[1]
    return first[found][inverse.ravel()]


def cuts(labels: np.ndarray, nearest: np.ndarray) -> tuple[float, float]:
    """The share of neighbours that ``labels`` puts in different clusters, and that share for any two rows."""
    shares = np.bincount(labels) / len(labels)
    return float((labels[nearest] != labels[:, None]).mean()), float(1 - shares @ shares)


def weigh(cut: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    """Weights that add up to 1: the cube of how many times fewer neighbours are split than by chance."""
    merit = ((by_chance + 1e-9) / (cut + LEAST_CUT)) ** POWER
    return merit / merit.sum()
