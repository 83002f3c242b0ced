"""What each cluster is like, in the table's own units."""

import numpy as np
import pandas as pd

MOST_COLUMNS = 15
_NOTABLE_SPREADS = 0.5
_NOTABLE_LIFT = 0.2


def as_words(value: object) -> str:
    """Text as it is; a number to five digits, without an exponent where people would write none."""
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.5g}"


class Profiles:
    """The columns that separate the clusters best, described cluster by cluster.

    Attributes
    ----------
    separation : Series
        For the columns shown, the share of their encoded variance that lies between clusters.
    shifts : DataFrame
        Encoded columns × clusters: the cluster's mean, in standard deviations from the overall mean.
    """

    def __init__(
        self, features: pd.DataFrame, Z: pd.DataFrame, sources: pd.Series, labels: np.ndarray
    ) -> None:
        centred = Z - Z.mean()
        means, sizes = centred.groupby(labels).mean(), pd.Series(labels).value_counts()
        between = means.pow(2).mul(sizes, axis="index").sum() / len(Z)
        total = centred.var(ddof=0).replace(0, np.nan)
        separation = (between.groupby(sources).sum() / total.groupby(sources).sum()).fillna(0).round(9)
        self.separation = separation[features.columns].nlargest(MOST_COLUMNS)
        shown = (between / total).fillna(0).round(9).nlargest(MOST_COLUMNS).index
        self.shifts = (means[shown] / np.sqrt(total[shown])).fillna(0).T.rename_axis(columns="cluster")
        self._columns = features[self.separation.index]
        self._clusters = dict(list(self._columns.groupby(labels)))

    @property
    def deciding_column(self) -> str | None:
        """A column with one value in each cluster, or nearly: often a class that the file does not mark."""
        name = self.separation.idxmax()
        few_values = self._columns[name].nunique() <= len(self._clusters) + 1
        return name if few_values and self.separation[name] > 0.95 and len(self.separation) > 1 else None

    def table(self) -> pd.DataFrame:
        """A measurement's median and middle half; a category's commonest value and its share."""
        groups = {f"cluster {j}": rows for j, rows in self._clusters.items()} | {"all rows": self._columns}
        cells = {title: rows.apply(_typical) for title, rows in groups.items()}
        return pd.DataFrame({"explained": self.separation, **cells}).rename_axis("column")

    def in_words(self, cluster: int) -> str:
        """The three traits that set a cluster apart most."""
        if cluster not in self._clusters:
            return "only rows that were set aside"
        inside = self._clusters[cluster]
        # Against the other rows: the whole table is mostly its largest cluster.
        others = self._columns.drop(index=inside.index)
        traits = [_trait(name, inside[name], others[name]) for name in inside]
        notable = sorted((trait for trait in traits if trait[0] >= 1), key=lambda trait: -trait[0])
        return "; ".join(words for _, words in notable[:3]) or "no column sets it apart"


def _typical(column: pd.Series) -> str:
    if not column.count():
        return "no values"
    if _is_measured(column):
        low, median, high = map(as_words, _quartiles(column))
        return f"{median} ({low}\xa0to\xa0{high})"
    shares = column.value_counts(normalize=True)
    return f"{as_words(shares.index[0])} ({shares.iloc[0]:.0%})"


def _quartiles(column: pd.Series) -> list[float]:
    """Values that occur, so that they have no more digits than the table has."""
    return column.quantile([0.25, 0.5, 0.75], interpolation="nearest").tolist()


def _is_measured(column: pd.Series) -> bool:
    """The median of a 0/1 column would hide its share."""
    return pd.api.types.is_numeric_dtype(column) and not column.dropna().isin([0, 1]).all()


def _trait(name: object, inside: pd.Series, others: pd.Series) -> tuple[float, str]:
    """How notable a column is in a cluster, where 1 is worth a mention, and the words for it."""
    if not (inside.count() and others.count()):
        return 0, ""
    if _is_measured(overall := pd.concat([inside, others])):
        shift = (inside.median() - others.median()) / (overall.std() or 1)
        words = f"{'high' if shift > 0 else 'low'} {name} (median {as_words(_quartiles(inside)[1])})"
        return abs(shift) / _NOTABLE_SPREADS, words
    shares = inside.value_counts(normalize=True)
    lift = shares - others.value_counts(normalize=True).reindex(shares.index, fill_value=0)
    return lift.max() / _NOTABLE_LIFT, f"{name} is {as_words(lift.idxmax())} ({shares[lift.idxmax()]:.0%})"
