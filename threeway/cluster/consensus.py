"""Regions from how well a row's cluster survives resampling (ours)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score
from sklearn.utils import check_random_state

from .._kernels.kmeans import lloyd, seed_centres
from ..regions import Regions
from ..validation import check_n_clusters, count_distinct_rows
from .base import ThreeWayClusterer, margin
from .far_rows import FarRows


@dataclass(frozen=True)
class Member:
    """One clustering of resampled rows and reweighted columns."""

    number: int


def _best_kmeans(rows: np.ndarray, k: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    runs = [lloyd(rows, seed_centres(rows, k, rng)) for _ in range(5)]
    return min(runs, key=lambda run: np.square(rows - run[1][run[0]]).sum())


class ThreeWayConsensus(ThreeWayClusterer):
    """Membership is the share of resampled clusterings that put a row in a cluster."""

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        alpha: float = 0.8,
        beta: float = 0.2,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.alpha = alpha
        self.beta = beta
        self.random_state = random_state
        self.n_jobs = n_jobs

    def steps(self, X: Any, y: Any = None) -> Iterator[Member]:
        rows = self._check_rows(X)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        sample = rows[rng.permutation(len(rows))[:2000]]
        self.k_evidence_ = None
        if self.n_clusters is None:
            ks = range(2, count_distinct_rows(sample, 13))
            scores = {k: silhouette_score(sample, _best_kmeans(sample, k, rng)[0]) for k in ks} or {1: 0.0}
            self.k_evidence_ = pd.DataFrame({"score": scores}).rename_axis("k")
            k = int(self.k_evidence_["score"].idxmax())
        else:
            k = check_n_clusters(rows, self.n_clusters)
        reference, self._centres = _best_kmeans(sample, k, rng)
        self.n_clusters_, self._members = k, []
        for number in range(30):
            scale = np.sqrt(rng.gamma(8, size=rows.shape[1]))
            _, centres = _best_kmeans(sample[: max(k, len(sample) * 4 // 5)] * scale, k, rng)
            labels = cdist(sample * scale, centres).argmin(axis=1)
            overlap = np.bincount(reference * k + labels, minlength=k * k).reshape(k, k)
            self._members.append((scale, centres[linear_sum_assignment(-overlap)[1]]))
            yield Member(number)
        self.far_rows_ = FarRows().fit(sample, reference)
        self._finish(self._place(rows), X)

    def _place(self, rows: np.ndarray) -> Regions:
        votes = np.zeros((len(rows), self.n_clusters_))
        for scale, centres in self._members:
            votes[np.arange(len(rows)), cdist(rows * scale, centres).argmin(axis=1)] += 1
        confidence = votes.max(axis=1) + margin(cdist(rows, self._centres))
        regions = Regions(votes / len(self._members), self.alpha, self.beta, confidence=confidence)
        return regions.demote(self.far_rows_.predict(rows))

    def unstable(self, X: Any) -> np.ndarray:
        """Rows short of ``alpha`` although they do not lie between two clusters."""
        rows = self._check_rows(X, reset=False)
        short = self._place(rows).membership.max(axis=1) < self.alpha
        return short & (margin(cdist(rows, self._centres)) > 0.2)
