"""The three papers' methods beside the report's own, on the same rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from .. import metrics
from ..comparison.methods import Method
from ..comparison.runs import Dataset, run
from ..regions import Regions
from .analysis import Analysis, make_method
from .choices import METHODS, PAPERS

MOST_ROWS = 10_000
CONTROL = "k-means (control)"


class SideBySide:
    """Every method on the ordinary rows, or a seeded sample of them. Supervised stages get the label.

    Attributes
    ----------
    regions : dict
        By the method's title, the report's own first, with clusters numbered to match its clusters.
    failures : dict
        Why a method has no regions.
    """

    def __init__(self, analysis: Analysis) -> None:
        study, seed, k = analysis.study, analysis.settings.seed, analysis.regions.n_clusters
        rows = np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(analysis.ordinary))[:MOST_ROWS])
        data = Dataset.of_study(study, k, rows)
        self.Z, self.y = data.Z, data.y
        self.own = analysis.regions.take(rows)
        self.regions = {METHODS[analysis.settings.method].title: self.own}
        self.failures: dict[str, str] = {}
        self._runs = {}
        for method in PAPERS:
            if method != analysis.settings.method:
                title, outcome = METHODS[method].title, run(Method(make_method(method, k, seed)), data, seed)
                if outcome.regions is None:
                    self.failures[title] = outcome.reasons[0]
                else:
                    self.regions[title] = _numbered_like(outcome.regions, self.own)
                    self._runs[title] = outcome.scores
        self.control = None if self.y is None else run(None, data, seed).regions

    def agreement(self) -> pd.DataFrame:
        """What can be said without a label."""
        return self._table(
            lambda regions, _: {
                "core share": regions.core_share,
                "same cluster as the first": metrics.accuracy(regions, self.own.labels),
                "silhouette, all rows and columns": metrics.silhouette(regions, self.Z),
            }
        )

    def scores(self) -> pd.DataFrame:
        """Scores against the label, each beside its control."""

        def line(regions: Regions, scores: dict) -> dict:
            cut = None if self.control is None else self.control.with_core_share(regions.core_share)
            return {
                "accuracy, all rows": metrics.accuracy(regions, self.y),
                "accuracy, core": metrics.core_accuracy(regions, self.y),
                "core share": regions.core_share,
                "k-means at that share": np.nan if cut is None else metrics.core_accuracy(cut, self.y),
                "ARI": metrics.ari(regions, self.y),
                "NMI": metrics.nmi(regions, self.y),
                "accuracy, unseen labels": scores.get("unseen_accuracy", np.nan)
                if scores.get("used_labels")
                else np.nan,
            }

        return self._table(line)

    def _table(self, line: Callable[[Regions, dict], dict]) -> pd.DataFrame:
        lines = {}
        for title, regions in self.regions.items():
            scores = self._runs.get(title, {})
            used = {} if self.y is None else {"used the label": "yes" if scores.get("used_labels") else "no"}
            lines[title] = used | {name: float(value) for name, value in line(regions, scores).items()}
        return pd.DataFrame.from_dict(lines, orient="index").rename_axis("method")


def _numbered_like(regions: Regions, model: Regions) -> Regions:
    k = regions.n_clusters
    shared = np.zeros((max(k, model.n_clusters), k))
    np.add.at(shared, (model.labels, regions.labels), 1)
    return regions.reordered(linear_sum_assignment(shared[:k], maximize=True)[1])
