"""Tests over data sets (Demšar 2006). Each takes data sets × methods, with the seeds already averaged."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

# Means that differ only by rounding are ties.
DIGITS = 10


class Friedman(NamedTuple):
    """Do the methods' mean ranks differ? Rank 1 is best.

    Ranks further apart than ``critical_difference`` differ at the 5% level by Nemenyi's test.
    """

    statistic: float
    p_value: float
    ranks: pd.Series
    critical_difference: float
    n_datasets: int


def friedman(means: pd.DataFrame) -> Friedman:
    """Friedman's test, corrected for ties, on values where higher is better."""
    n, k = means.shape
    ranks = means.round(DIGITS).rank(axis="columns", ascending=False)
    mean_ranks = ranks.mean().sort_values(kind="stable").rename("mean rank")
    if min(n, k) < 2:
        return Friedman(np.nan, np.nan, mean_ranks, np.nan, n)
    # SciPy's function refuses two methods, and divides by zero when all are tied.
    centred = ranks.to_numpy() - (k + 1) / 2
    statistic = (k - 1) * np.square(centred.sum(axis=0)).sum() / (np.square(centred).sum() or 1)
    critical = stats.studentized_range.ppf(0.95, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    return Friedman(float(statistic), float(stats.chi2.sf(statistic, k - 1)), mean_ranks, float(critical), n)


def wilcoxon(advantages: Mapping[Any, pd.Series]) -> pd.DataFrame:
    """Two-sided signed-rank tests, one for each series of per-data-set advantages, with Holm's correction."""
    lines = []
    for series in advantages.values():
        values = series.dropna().round(DIGITS)
        untied = values[values != 0]
        p = stats.wilcoxon(untied).pvalue if len(untied) > 1 else 1.0 if len(values) else np.nan
        lines.append(((values > 0).sum(), (values == 0).sum(), (values < 0).sum(), values.mean(), p))
    columns = ["wins", "ties", "losses", "mean_advantage", "p_value"]
    table = pd.DataFrame(lines, pd.Index(list(advantages)), columns)
    return table.assign(p_holm=holm(table["p_value"]))


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's step-down correction: the i-th smallest of m is multiplied by m − i + 1, and none may fall."""
    rising = p_values.dropna().sort_values()
    return (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)
