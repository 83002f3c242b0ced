"""The positive-region reduct as a scikit-learn feature selector."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..steps import Stepwise
from ..validation import check_classes
from .cuts import check_frame
from .mdl import CutTrial, MDLDiscretizer
from .reduction import ReductFound, ReductionStep, reduction_steps
from .table import DecisionTable, is_continuous


class RoughSetReduct(Stepwise, SelectorMixin, BaseEstimator):
    """Keep the columns of one reduct B, with POS_B(d) = POS_C(d): the 2007 paper's second stage.

    Columns may be text, categories, bool or codes, with gaps. Continuous ones are first cut by
    `MDLDiscretizer`, or any noise column would be a reduct alone. To cut them otherwise, put a discretizer
    before this step. Columns of dtype ``category`` are always taken as they are.

    Attributes
    ----------
    reduct_ : list
        The names kept, in column order. It is empty if no column decides anything, or none is needed.
    dependency_ : float
        The share of rows that the reduct decides, which is the share that all columns decide.
    cuts_ : dict
        The cuts made in continuous columns. `transform` returns those columns uncut.

    Examples
    --------
    >>> X = pd.DataFrame({"a": [0, 0, 1, 1], "b": list("xyxy"), "c": [0, 0, 0, 1]})
    >>> RoughSetReduct().fit(X, list("pqpq")).reduct_
    ['b']
    """

    def steps(self, X: Any, y: Any = None) -> Iterator[CutTrial | ReductionStep]:
        """Fit, yielding the cuts of any continuous columns and then the records of `reduction_steps`."""
        frame = check_frame(self, X)
        classes, _ = check_classes(y, len(frame))
        self.cuts_ = {}
        if continuous := [
            name for name in frame if is_continuous(pd.Index(frame[name].unique()), len(frame))
        ]:
            discretizer = MDLDiscretizer()
            yield from discretizer.steps(frame[continuous], classes)
            frame[continuous], self.cuts_ = discretizer.intervals(frame[continuous]), discretizer.cuts_
        decision = object()  # a name that no column can have
        frame = pd.concat([frame, pd.Series(classes, frame.index, name=decision)], axis=1)
        for step in reduction_steps(DecisionTable(frame, decision)):
            if isinstance(step, ReductFound):
                self.reduct_, self.dependency_ = list(step.attributes), step.dependency
            yield step

    def transform(self, X: Any) -> Any:
        """Keep the reduct's columns. A frame gives a frame on the same index."""
        support = self.get_support()
        kept = check_frame(self, X, reset=False).loc[:, support]
        return kept if isinstance(X, pd.DataFrame) else kept.to_numpy()

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "reduct_")
        return np.array([name in self.reduct_ for name in self.columns_])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags
