"""What every three-way estimator has in common."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from ..regions import Array, Regions, is_dask
from ..steps import Stepwise
from ..validation import check_numbers, row_index


class ThreeWayClusterer(Stepwise, ClusterMixin, BaseEstimator):
    """Base of the estimators. A subclass writes `steps`, which ends with `_finish`, and `_place`.

    Attributes
    ----------
    regions_ : Regions
        The fitted rows' regions.
    labels_ : array of shape (rows,)
        Each fitted row's best cluster; never -1.
    """

    def _check_rows(self, X: Any, *, reset: bool = True) -> Any:
        """Validate X into the form that `_place` takes."""
        return check_numbers(self, X, reset=reset)

    def _place(self, rows: Any) -> Regions:
        """The regions of validated rows. A row's result must not depend on the other rows."""
        raise NotImplementedError

    def _finish(self, regions: Regions, X: Any) -> None:
        self.regions_ = replace(regions, index=row_index(X))
        self.labels_ = self.regions_.labels

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """Fit, with ``y`` where the method uses it, and return `labels_`."""
        return self.fit(X, y).labels_

    def predict(self, X: Any) -> Array:
        """Each row's best cluster."""
        return self.predict_regions(X).labels

    def predict_regions(self, X: Any) -> Regions:
        """The regions of new rows. A Dask array is placed block by block and stays lazy."""
        check_is_fitted(self, "regions_")
        if is_dask(X):
            return self._place_blocks(X)
        return replace(self._place(self._check_rows(X, reset=False)), index=row_index(X))

    def _place_blocks(self, X: Any) -> Regions:
        raise NotImplementedError


def margin(distances: np.ndarray) -> np.ndarray:
    """1 − d₁/d₂ from rows × clusters distances: 0 halfway between two centres, 1 on a centre."""
    if distances.shape[1] == 1:
        return np.ones(len(distances))
    nearest, second = np.partition(distances, 1, axis=1)[:, :2].T
    return 1 - np.divide(nearest, second, out=np.ones_like(nearest), where=second > 0)
