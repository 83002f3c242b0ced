"""Lower and upper approximations of a concept: Pawlak's, probabilistic, and by neighbourhoods."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like
from scipy.spatial import KDTree

from ..thresholds import check_thresholds
from .cuts import numbers_of
from .table import Attributes, DecisionTable, check_columns, check_row_names, rows_with


def three_ways(probability: Any, alpha: float, beta: float, names: tuple[str, str, str]) -> np.ndarray:
    """The first name where P ≥ α, the last where P ≤ β, and the middle one between, or where P is NaN."""
    check_thresholds(alpha, beta)
    slack = 1e-12  # 1 − 0.7 is not quite 0.3
    return np.select([probability >= alpha - slack, probability <= beta + slack], names[::2], names[1])


@dataclass(frozen=True, eq=False, repr=False)
class Approximation:
    """A concept X as seen through granules. Every region is a list of row names, in table order.

    Attributes
    ----------
    membership : pandas.Series
        The rough membership (粗糙隶属度) P(X | [x]) = |X ∩ [x]| / |[x]| of each row.
    in_concept : pandas.Series
        Whether each row is in X.
    alpha, beta : float
        1 and 0 give Pawlak's approximations.

    Examples
    --------
    >>> from threeway.rough import example_table
    >>> yes = approximate(example_table(), "yes")
    >>> yes.positive, yes.boundary, yes.negative, yes.accuracy, yes.roughness
    ([1, 2], [3, 4], [5, 6], 0.5, 0.5)
    """

    membership: pd.Series
    in_concept: pd.Series
    alpha: float
    beta: float

    def __post_init__(self) -> None:
        check_thresholds(self.alpha, self.beta)

    @property
    def region(self) -> pd.Series:
        """For each row: positive, boundary or negative."""
        names = three_ways(self.membership, self.alpha, self.beta, ("positive", "boundary", "negative"))
        return pd.Series(names, self.membership.index, name="region")

    def _rows(self, *regions: str) -> list:
        return self.membership.index[self.region.isin(regions)].tolist()

    @property
    def lower(self) -> list:
        """The lower approximation (下近似), {x : P(X | [x]) ≥ α}. At α = 1, that is [x] ⊆ X."""
        return self._rows("positive")

    @property
    def upper(self) -> list:
        """The upper approximation (上近似), {x : P(X | [x]) > β}. At β = 0, that is [x] ∩ X ≠ ∅."""
        return self._rows("positive", "boundary")

    @property
    def positive(self) -> list:
        """The positive region (正域) of X, which is its lower approximation."""
        return self.lower

    @property
    def boundary(self) -> list:
        """The boundary region (边界域), upper − lower."""
        return self._rows("boundary")

    @property
    def negative(self) -> list:
        """The negative region (负域), U − upper."""
        return self._rows("negative")

    @property
    def accuracy(self) -> float:
        """The accuracy of approximation (近似精度), |lower| / |upper|; 1 if both are empty."""
        return len(self.lower) / len(upper) if (upper := self.upper) else 1.0

    @property
    def roughness(self) -> float:
        """The roughness (粗糙度), 1 − accuracy."""
        return 1 - self.accuracy

    def to_frame(self) -> pd.DataFrame:
        """The working, one line a row."""
        return pd.concat([self.in_concept, self.membership, self.region], axis=1)

    def __repr__(self) -> str:
        lines = [f"Approximation(alpha={self.alpha:.3g}, beta={self.beta:.3g}, accuracy={self.accuracy:.3g})"]
        for name in "positive", "boundary", "negative":
            rows = self._rows(name)
            more = f", … ({len(rows):,} rows)" if len(rows) > 12 else ""
            lines.append(f"  {name}: {', '.join(map(str, rows[:12])) or 'none'}{more}")
        return "\n".join(lines)


def named_rows(index: pd.Index, names: Any) -> np.ndarray:
    """A mask from row names."""
    if unknown := [name for name in names if name not in check_row_names(index)]:
        raise ValueError(f"No row is named {unknown[0]!r}.")
    return index.isin(list(names))


def concept_rows(decisions: pd.Series, concept: Any) -> np.ndarray:
    """A mask from a value of the decision, a collection of row names, or one bool a row."""
    index = check_row_names(decisions.index)
    if not is_list_like(concept):
        if not (mask := rows_with(decisions, concept)).any():
            values = decisions.drop_duplicates().tolist()[:20]
            raise ValueError(f"No row has {decisions.name} = {concept!r}. Its values include {values}.")
        return mask
    if infer_dtype(values := list(concept)) != "boolean":
        return named_rows(index, values)
    if len(values) != len(index):
        raise ValueError(f"A mask needs one bool for each of {len(index)} rows; got {len(values)}.")
    return named_rows(index, concept.index[values]) if isinstance(concept, pd.Series) else np.array(values)


def _approximation(
    index: pd.Index, share: np.ndarray, inside: np.ndarray, alpha: float, beta: float
) -> Approximation:
    membership, in_concept = pd.Series(share, index, name="membership"), pd.Series(inside, index)
    return Approximation(membership, in_concept.rename("in_concept"), alpha, beta)


def approximate(
    table: DecisionTable, concept: Any, attributes: Attributes = None, *, alpha: float = 1, beta: float = 0
) -> Approximation:
    """Approximate a concept X: lower = {x : P(X | [x]_B) ≥ α} and upper = {x : P(X | [x]_B) > β}.

    Parameters
    ----------
    table : DecisionTable
    concept : a value of the decision, a collection of row names, or one bool a row
    attributes : names, optional
        B. The default is all condition attributes.
    alpha, beta : float, with 0 <= beta < alpha <= 1
        The defaults are Pawlak's. Variable precision (变精度) with error e < 0.5 is α = 1 − e and β = e.
        Decision-theoretic rough sets (决策粗糙集) take both from `Losses.thresholds`.

    Examples
    --------
    >>> from threeway.rough import example_table
    >>> yes = approximate(example_table(), "yes", ["sky"])
    >>> yes.lower, yes.upper
    ([1, 2], [1, 2, 3, 4, 5, 6])
    >>> approximate(example_table(), "yes", ["sky"], alpha=0.75, beta=0.25).upper
    [1, 2]
    """
    inside, blocks = concept_rows(table.frame[table.decision], concept), table.blocks(attributes)
    share = np.bincount(blocks, weights=inside) / np.bincount(blocks)
    return _approximation(table.frame.index, share[blocks], inside, alpha, beta)


def approximate_by_neighbourhood(
    frame: pd.DataFrame, decision: Hashable, concept: Any, radius: float, *, alpha: float = 1, beta: float = 0
) -> Approximation:
    """As `approximate`, for numbers: a row's granule is its neighbourhood (邻域) {y : ‖x − y‖ ≤ radius}.

    The distance is Euclidean over every column but the decision, as given, so scale the columns first.
    A gap has no distance and is refused by name.

    >>> frame = pd.DataFrame({"size": [1.0, 2.0, 3.0, 4.0], "ripe": ["no", "no", "yes", "yes"]})
    >>> ripe = approximate_by_neighbourhood(frame, "ripe", "yes", radius=1)
    >>> ripe.lower, ripe.upper
    ([3], [1, 2, 3])
    """
    check_columns(frame, [decision])
    if not radius >= 0:
        raise ValueError(f"radius must be 0 or more; got {radius}.")
    if (features := frame.drop(columns=[decision])).empty:
        raise ValueError("Neighbourhoods need at least one row, and a column beside the decision.")
    if gaps := features.columns[features.isna().any()].tolist():
        raise ValueError(f"Columns {gaps} have gaps, and a gap has no distance. Fill them with TableEncoder.")
    points = np.column_stack([numbers_of(column) for _, column in features.items()])
    inside = concept_rows(frame[decision], concept)
    reach = radius * (1 + 1e-9)  # 0.4 − 0.3 is not quite 0.1
    members, others = (
        KDTree(points[side]).query_ball_point(points, reach, return_length=True) for side in (inside, ~inside)
    )
    return _approximation(frame.index, members / (members + others), inside, alpha, beta)
