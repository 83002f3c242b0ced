"""Rows far from all clusters: the one demotion step, for the labels of any method (ours)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..validation import check_numbers

TRIM = 0.025  # of a cluster's rows, left outside its box at each end of each column
LEAST_LIMIT = 0.75  # box widths; five standard deviations from the centre of a normal cluster
BLOCK_CELLS = 2**16


class FarRows(BaseEstimator):
    """Find the rows that lie far from every cluster (离群点).

    Each cluster gets a box that holds the middle 95% of its values in every column. A row's distance from a
    box is measured in that box's widths, so no column's unit matters, and columns in which the row is
    ordinary add nothing, however many there are. A handful of rows gets no box, so a wild row cannot hide
    in a cluster of its own.

    Attributes
    ----------
    low_, high_, width_ : arrays of shape (boxes, columns)
    limit_ : float
        A row is far if its `distance` exceeds this: 0.75, or on data with long tails three times the
        distance that nine rows in ten stay within.

    Examples
    --------
    >>> weights = [[3.1], [3.3], [3.4], [3.6], [35.0], [5.0], [5.2], [5.3], [5.6]]
    >>> far = FarRows().fit(weights, [0, 0, 0, 0, 2, 1, 1, 1, 1])
    >>> np.flatnonzero(far.predict(weights)).tolist()
    [4]
    """

    def fit(self, X: ArrayLike, labels: ArrayLike) -> Self:
        """Learn the boxes from rows and their clusters."""
        rows, labels = check_numbers(self, X), np.asarray(labels)
        if labels.shape != (len(rows),):
            raise ValueError(
                f"labels needs one cluster for each of {len(rows)} rows; got shape {labels.shape}."
            )
        _, cluster, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        large = np.flatnonzero(sizes >= max(np.clip(len(rows) ** 0.5 / 2, 2, 10), len(rows) / 1000))
        groups = [np.flatnonzero(cluster == j) for j in large] or [np.arange(len(rows))]

        low, high, n_values = np.stack([_box(rows[group]) for group in groups], axis=1)
        # Few distinct values say little about a width: think of a tiny cluster, or a one-hot column.
        width = high - low + 3 * _spread(rows) / n_values
        self.low_, self.high_, self.width_ = low, high, np.where(width > 0, width, width.max() or 1.0)
        self.limit_ = max(LEAST_LIMIT, 3 * float(np.quantile(self._distance(rows), 0.9, method="lower")))
        return self

    def distance(self, X: ArrayLike) -> np.ndarray:
        """Each row's distance from the nearest box, in box widths; 0 inside one."""
        check_is_fitted(self)
        return self._distance(check_numbers(self, X, reset=False))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """One bool a row: is it far from every cluster?"""
        return self.distance(X) > self.limit_

    def _distance(self, rows: np.ndarray) -> np.ndarray:
        squared = np.full(len(rows), np.inf)
        size = max(1, BLOCK_CELLS // rows.shape[1])
        for start in range(0, len(rows), size):
            block, nearest = rows[start : start + size], squared[start : start + size]
            for low, high, width in zip(self.low_, self.high_, self.width_, strict=True):
                outside = (block - np.minimum(np.maximum(block, low), high)) / width
                np.minimum(nearest, np.einsum("ij,ij->i", outside, outside), out=nearest)
        return np.sqrt(squared)


def _box(rows: np.ndarray) -> np.ndarray:
    """Each column's trimmed low and high, and its number of distinct values."""
    ordered = np.sort(rows, axis=0)
    trim = min(int(np.ceil(TRIM * len(rows))), (len(rows) - 1) // 2)
    return np.stack([ordered[trim], ordered[-1 - trim], 1 + (ordered[1:] > ordered[:-1]).sum(axis=0)])


def _spread(rows: np.ndarray) -> np.ndarray:
    """Twice the median deviation of each column's distinct values: robust, yet not 0 for mostly zeros."""
    ordered = np.sort(rows.T)
    new = np.diff(ordered, prepend=-np.inf) > 0
    middle = (new.sum(axis=1, keepdims=True) - [1, 0]) // 2

    def median(values: np.ndarray) -> np.ndarray:
        return np.take_along_axis(np.sort(np.where(new, values, np.inf)), middle, axis=1).mean(axis=1)

    return 2 * median(np.abs(ordered - median(ordered)[:, None]))
