"""How one measurement and one category become numbers."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

MAX_LEVELS = 30
_LEAST_JUMP = 2.5
_TAIL_VALUES = 20


@dataclass(frozen=True)
class Scale:
    """Maps a measurement's ordinary range to 0…1. Values past the fences are wild."""

    low: float
    high: float
    gap: float  # what a gap takes: NaN, for similar rows to fill, or the median if too few rows could
    low_fence: float
    high_fence: float
    n_values: int
    n_rows: int
    spread: float

    @classmethod
    def fit(cls, values: np.ndarray) -> "Scale":
        known = np.sort(values[~np.isnan(values)])
        low_fence, high_fence = -_fence(-known[::-1]), _fence(known)
        tame = known[(known >= low_fence) & (known <= high_fence)]
        low, high = tame[0], tame[-1]
        p5, p95 = tame[len(tame) // 20], tame[-1 - len(tame) // 20]
        if width := p95 - p5:  # a long tail is not wild, but it would flatten the column as well
            low, high = max(low, p5 - width), min(high, p95 + width)
        spread = ((tame - low) / (high - low or 1)).clip(0, 1).std()
        gap = np.nan if 2 * len(known) >= len(values) else np.median(tame)
        return cls(low, high, gap, low_fence, high_fence, len(np.unique(tame)), len(tame), spread)

    @property
    def is_flag(self) -> bool:
        """Two values that repeat split the rows as cleanly as a category does."""
        return self.n_values == 2 and self.n_rows > 4

    @property
    def is_continuous(self) -> bool:
        return not self.is_flag and self.n_values > min(5, self.n_rows / 3)

    def is_wild(self, values: np.ndarray) -> np.ndarray:
        return (values < self.low_fence) | (values > self.high_fence)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Values outside the range keep their order but stay within one more range of it."""
        scaled = (np.where(np.isnan(values), self.gap, values) - self.low) / (self.high - self.low or 1)
        inside = scaled.clip(0, 1)
        excess = np.log1p(np.abs(scaled - inside))
        return inside + np.sign(scaled - inside) * (1 - 1 / (1 + excess))


def _fence(ordered: np.ndarray) -> float:
    """The value above which a sorted column is wild.

    A value's reach is its distance from the lower quartile. Wild values are few, and come after a jump in
    reach that the tail below them does not explain: in a long tail, big jumps are usual.
    """
    n, steps = len(ordered), np.diff(ordered)
    if not steps.any():
        return np.inf
    # The smallest step keeps counts such as 0, 0, 1, 3 from looking like jumps.
    anchor = ordered[n // 4] - steps[steps > 0].min()
    tail = ordered[ordered > ordered[n // 4]]
    if len(tail) < 3:
        return anchor + _LEAST_JUMP * (ordered[-1] - anchor)
    reach = np.log(tail - anchor)
    most_wild = min(max(3, n // 50), max(1, n // 10), len(tail) // 3)
    jumps = np.flatnonzero(np.diff(reach) > np.log(_LEAST_JUMP))
    for last in [*jumps[jumps >= len(tail) - 1 - most_wild], len(tail) - 1]:
        below = reach[max(0, last - min(_TAIL_VALUES, max(3, n // 5))) : last + 1]
        heaviness = np.mean(below[1:] - below[0])  # Hill's estimate of the tail index
        fence = anchor + np.exp(reach[last] + np.clip(4 * heaviness, np.log(_LEAST_JUMP), 20))
        beyond = tail[last + 1 :]
        # Typos scatter and codes such as 9999 coincide; a group as compact as the bulk is a cluster.
        is_cluster = len(beyond) >= 5 and 0 < np.ptp(beyond) <= 2 * (tail[last] - ordered[n // 100])
        if not len(beyond) or (beyond[0] > fence and not is_cluster):
            break
    return float(fence)


@dataclass(frozen=True)
class Levels:
    """Maps a category's values to corners that are all a distance of 1 apart."""

    values: list[str]
    shares: np.ndarray
    blank_is_value: bool
    spellings: dict[str, str]

    @classmethod
    def fit(cls, text: pd.Series) -> "Levels":
        counts = _commonest_first(text.value_counts())
        spellings = {_fold(value): value for value in counts.index[::-1]}
        if any(re.search("[a-z][A-Z]", value) for value in counts.index) and len(spellings) < len(counts):
            spellings = {}  # case has a meaning here, as in the genotypes AaBb and AABB
        counts = _commonest_first(counts.groupby(lambda value: spellings.get(_fold(value), value)).sum())
        kept = counts.iloc[:MAX_LEVELS].sort_index()
        blank_is_value = len(counts) == 1 or counts.sum() < len(text) / 2
        shares = kept.to_numpy() / counts.sum()
        return cls(kept.index.tolist(), shares, bool(blank_is_value), spellings)

    def respell(self, text: pd.Series) -> pd.Series:
        """Write each value in its commonest spelling."""
        usual = {value: self.spellings.get(_fold(value), value) for value in text.dropna().unique()}
        return text if all(old == new for old, new in usual.items()) else text.map(usual).astype("str")

    @property
    def columns(self) -> list[str]:
        """The values that get a column. One column is enough to tell two values apart."""
        return self.values[1:] if len(self.values) == 2 and not self.blank_is_value else self.values

    def encode(self, text: pd.Series) -> np.ndarray:
        """A gap takes the mean of the rows; a rare or unseen value is equally far from all the others."""
        corners = (pd.Index(self.values).get_indexer(text)[:, None] == np.arange(len(self.values))).astype(
            float
        )
        if not self.blank_is_value:
            corners[text.isna().to_numpy()] = self.shares
        if len(self.columns) < len(self.values):
            return (1 + corners[:, 1:] - corners[:, :1]) / 2
        return corners / np.sqrt(min(2, len(self.values)))


def _commonest_first(counts: pd.Series) -> pd.Series:
    return counts.sort_index().sort_values(ascending=False, kind="stable")


def _fold(value: str) -> str:
    """What Male, MALE and male. have in common. In a code as short as Aa, case may be all there is."""
    value = " ".join(unicodedata.normalize("NFKC", value).split())
    return value.casefold().removesuffix(".") if len(value) > 2 else value
