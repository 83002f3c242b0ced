"""Filling a measurement's gaps from similar rows.

One value for all gaps would line those rows up between the real groups, where they look like a cluster.
"""

import numpy as np
from sklearn import config_context
from sklearn.impute import KNNImputer

MOST_DONORS, MOST_CELLS, NEIGHBOURS = 1000, 2_000_000, 10


def donor_rows(n_rows: int, n_columns: int) -> np.ndarray:
    """The positions of the rows whose values may fill gaps: all, or a seeded sample."""
    size = min(MOST_DONORS, max(100, MOST_CELLS // n_columns))
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:size])


def fill_gaps(Z: np.ndarray, donors: np.ndarray) -> None:
    """Give each NaN, in place, the mean of the donors that are nearest in the row's other columns."""
    if len(rows := np.flatnonzero(np.isnan(Z).any(axis=1))):
        neighbours = int(np.clip(len(donors) // 10, 2, NEIGHBOURS))
        with config_context(working_memory=32, transform_output="default"):
            Z[rows] = (
                KNNImputer(n_neighbors=neighbours, keep_empty_features=True).fit(donors).transform(Z[rows])
            )
