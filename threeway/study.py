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
from .validation import check_count, check_n_clusters

ENCODE_OPTIONS = ("ignore", "categorical")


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
    y : the label, or None
    given_clusters : the number of clusters that the user asked for, or None
    """

    name: str
    path: Path
    table: tables.Table
    encoder: tables.TableEncoder
    features: pd.DataFrame
    Z: pd.DataFrame
    y: pd.Series | None
    given_clusters: int | None

    @cached_property
    def n_clusters(self) -> int:
        """The number asked for, else the number of classes, else the one that the data suggest."""
        if self.given_clusters is not None:
            return self.given_clusters
        if self.y is not None:
            return self.y.nunique()
        from .cluster.consensus import ThreeWayConsensus

        return ThreeWayConsensus(random_state=0).fit(self.Z).n_clusters_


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
        if label in encoding.get("ignore", ()):
            label = None
    encoder = tables.TableEncoder(label=label, **encoding)
    Z = encoder.fit_transform(table.frame)
    if n_clusters is not None:
        check_n_clusters(Z.to_numpy(), check_count(n_clusters, "The number of clusters"))
    y = None if label is None else table.frame[label]
    name = str(data) if is_dataset else path.name
    return Study(name, path, table, encoder, encoder.used_columns(table.frame), Z, y, n_clusters)
