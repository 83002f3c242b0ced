"""From a file or a data set's name to what the methods take."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from . import tables
from .datasets import dataset_names, dataset_path
from .text import did_you_mean
from .validation import check_n_clusters, count_distinct_rows

ENCODE_OPTIONS = ("ignore", "categorical", "numeric")
MOST_CLUSTERS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """One table, ready to cluster.

    Attributes
    ----------
    name, path : the data set's or file's name, and where it was read from
    table : the file as read, with the reader's guesses
    encoder : the fitted `TableEncoder`
    features : the usable columns in their own units, gaps kept
    Z : the encoded numbers
    label : the column that is held out as the label, or None
    y : its classes; None also if it holds a single class, or too many values to be classes
    given_clusters : the number of clusters that the user asked for, or None
    """

    name: str
    path: Path
    table: tables.Table
    encoder: tables.TableEncoder
    features: pd.DataFrame
    Z: pd.DataFrame
    label: str | None
    y: pd.Series | None
    given_clusters: int | None

    @property
    def fixed_clusters(self) -> int | None:
        """The number asked for, else the number of classes, else None."""
        if self.given_clusters is None and self.y is not None:
            return count_distinct_rows(self.Z.to_numpy(), at_most=self.y.nunique())
        return self.given_clusters

    @cached_property
    def n_clusters(self) -> int:
        """`fixed_clusters`, or else the number that the data suggest."""
        if self.fixed_clusters is not None:
            return self.fixed_clusters
        from .cluster.consensus import ThreeWayConsensus

        return ThreeWayConsensus(n_runs=1, random_state=0).fit(self.Z).n_clusters_


def locate(data: str | Path) -> tuple[Path, bool]:
    """The file that ``data`` means, and whether it is a data set's. A file of that name comes first."""
    path = Path(data)
    if path.is_file():
        return path, False
    if str(data) in dataset_names():
        return dataset_path(str(data)), True
    if path.is_dir():
        raise ValueError(f"{data} is a folder. Name a file in it.")
    if path.suffix or len(path.parts) > 1:
        raise ValueError(f"There is no file {data}.")
    raise ValueError(f"There is no file or data set {str(data)!r}. {did_you_mean(data, dataset_names())}")


def load_study(
    data: str | Path,
    label: str | None = None,
    n_clusters: int | None = None,
    options: Mapping[str, Any] | None = None,
) -> Study:
    """Read and encode a file or a named data set. ``options`` are `read_table`'s and `TableEncoder`'s."""
    reading = dict(options or {})
    encoding = {name: reading.pop(name) for name in ENCODE_OPTIONS if name in reading}
    for name in reading.keys() - set(tables.READ_OPTIONS):
        known = [*tables.READ_OPTIONS, *ENCODE_OPTIONS]
        raise ValueError(f"There is no option {name!r}. {did_you_mean(name, known)}")
    path, is_dataset = locate(data)
    table = tables.load_table(path, **reading)
    if label is None:
        label = table.frame.columns[-1] if is_dataset else table.label
        if any(label in columns for columns in encoding.values()):
            label = None
    encoder = tables.TableEncoder(label=label, **encoding)
    Z = encoder.fit_transform(table.frame)
    if n_clusters is not None and check_n_clusters(Z.to_numpy(), n_clusters) > MOST_CLUSTERS:
        raise ValueError(f"{n_clusters} clusters are too many to show; the limit is {MOST_CLUSTERS}.")
    y = None if label is None else _as_classes(table.frame[label])
    name = str(data) if is_dataset else path.name
    return Study(name, path, table, encoder, encoder.used_columns(table.frame), Z, label, y, n_clusters)


def _as_classes(column: pd.Series) -> pd.Series | None:
    """A regression target is often named "target" too, and must not become hundreds of clusters."""
    fractional = pd.api.types.is_float_dtype(column) and (column.dropna() % 1).any()
    most = min(20 if fractional else MOST_CLUSTERS, max(2, column.count() // 2))
    return column if 2 <= column.nunique() <= most else None
