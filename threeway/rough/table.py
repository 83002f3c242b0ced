"""The decision table, and the passage between the user's names and arrays of codes."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype, is_list_like

from .partition import count, partition, positive_rows

# One column name, several, or None for all the condition attributes.
Attributes = Iterable[Hashable] | Hashable | None

FEW_VALUES = 20


def is_continuous(values: pd.Index, n_rows: int) -> bool:
    """Are these distinct values of a column measurements, as opposed to codes?

    Codes are whole numbers: at most `FEW_VALUES` of them, or an unbroken run with two rows or more a value.
    """
    if not is_any_real_numeric_dtype(values):
        return False
    numbers = values.dropna().to_numpy(dtype=float)
    if (numbers != numbers.round()).any():
        return True
    return len(numbers) > FEW_VALUES and not np.ptp(numbers) + 1 == len(numbers) <= n_rows / 2


def check_columns(frame: pd.DataFrame, names: Iterable[Hashable]) -> None:
    """Refuse a frame whose columns cannot be told by name, or that lacks one of these."""
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"Expected a pandas DataFrame; got {type(frame).__name__}.")
    if frame.columns.has_duplicates:
        raise ValueError(f"Two columns are named {frame.columns[frame.columns.duplicated()][0]!r}.")
    for name in names:
        if not isinstance(name, Hashable) or name not in frame.columns:
            raise ValueError(f"No column is named {name!r}. The columns are {frame.columns.tolist()}.")


def as_list(names: Any) -> list:
    """One name or several, as a list without repeats."""
    return list(dict.fromkeys(names)) if is_list_like(names) else [names]


def rows_with(column: pd.Series, value: Any) -> np.ndarray:
    """A mask of the rows that hold this value, which may be a gap."""
    return (column.isna() if pd.isna(value) is True else column.isin([value])).to_numpy(dtype=bool)


def check_row_names(index: pd.Index) -> pd.Index:
    """Rows can go in or come out by name only if no two share one."""
    if index.has_duplicates:
        name = index[index.duplicated()].tolist()[0]
        raise ValueError(f"Two rows are named {name!r}. Use frame.reset_index(drop=True) to number them.")
    return index


class DecisionTable:
    """A decision table (决策表) S = (U, C ∪ {d}): rows U, condition attributes C and a decision d.

    A gap is a value of its own: it equals another gap in its column and nothing else, so no row is lost.
    Continuous columns and identifiers are refused by name, because either would decide every row alone.
    A column of dtype ``category`` is always taken as it is.

    Parameters
    ----------
    frame : pandas.DataFrame
        Its index names the rows.
    decision : column name
        Every other column is a condition attribute.

    Attributes
    ----------
    attributes : list
        C, in column order.
    codes, values : dict
        For each column, a code a row and the value that each code stands for.

    Examples
    --------
    >>> DecisionTable(pd.DataFrame({"sky": ["sun", "rain", None], "walk": [1, 0, 1]}), "walk")
    DecisionTable(3 rows; attributes: sky; decision: walk)
    """

    def __init__(self, frame: pd.DataFrame, decision: Hashable) -> None:
        check_columns(frame, [decision])
        if len(frame) == 0:
            raise ValueError("A decision table needs at least one row.")
        self.frame = frame.copy(deep=False)
        self.decision = decision
        self.attributes = [name for name in frame.columns if name != decision]
        self.codes: dict[Hashable, np.ndarray] = {}
        self.values: dict[Hashable, pd.Index] = {}
        for name, column in frame.items():
            codes, values = pd.factorize(column, use_na_sentinel=False)
            self.codes[name] = codes.astype(np.int8 if len(values) < 128 else np.int32)
            self.values[name] = values.infer_objects()
        self._refuse_fine_columns()

    def _refuse_fine_columns(self) -> None:
        if names := [name for name in self.attributes if is_continuous(self.values[name], len(self))]:
            raise ValueError(
                f"Columns {names} are continuous, so even noise would tell the rows apart. Cut them with "
                "MDLDiscretizer or HypercubeDiscretizer, or declare codes with .astype('category')."
            )
        for name in self.attributes:
            declared = isinstance(self.values[name], pd.CategoricalIndex)
            if len(self.values[name]) > max(FEW_VALUES, 0.9 * len(self)) and not declared:
                raise ValueError(
                    f"Column {name!r} differs in nearly every row, like an identifier. Move it with "
                    f"frame.set_index({name!r}), or keep it with .astype('category')."
                )

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def classes(self) -> np.ndarray:
        """U/d: each row's decision, as a code."""
        return self.codes[self.decision]

    def select(self, attributes: Attributes = None) -> list:
        """Check these attribute names and put them in column order."""
        if attributes is None:
            return list(self.attributes)
        names = as_list(attributes)
        for name in names:
            if name == self.decision or name not in self.codes:
                raise ValueError(f"{name!r} is not a condition attribute. They are {self.attributes}.")
        return sorted(names, key=self.frame.columns.get_loc)

    def blocks(self, attributes: Attributes = None) -> np.ndarray:
        """U/B: each row's block under these attributes, as a code."""
        return partition([self.codes[name] for name in self.select(attributes)], len(self))

    def positive(self, attributes: Attributes = None) -> np.ndarray:
        """POS_B(d), as a mask."""
        return positive_rows(self.blocks(attributes), self.classes)

    def matrix(self, attributes: Attributes = None) -> tuple[np.ndarray, np.ndarray]:
        """Codes as rows × attributes, and offsets: ``offsets[j] + code`` numbers attribute–value pairs."""
        columns = [self.codes[name] for name in self.select(attributes)]
        codes = np.array(columns).T.copy() if columns else np.empty((len(self), 0), dtype=np.int8)
        return codes, np.cumsum([0, *map(count, columns)])

    def rows(self, rows: np.ndarray) -> list:
        """The names of the rows at these positions, or of this mask."""
        return check_row_names(self.frame.index)[rows].tolist()

    def __repr__(self) -> str:
        attributes = ", ".join(map(str, self.attributes))
        return f"DecisionTable({len(self):,} rows; attributes: {attributes}; decision: {self.decision})"

    def _repr_html_(self) -> str:
        return self.frame.to_html(max_rows=30, max_cols=30)


def example_table() -> DecisionTable:
    """Six walks, for the examples in this package. Rows 3 and 4 agree on all but the decision.

    >>> example_table().frame
        sky  wind ground walk
    1   sun  calm    dry  yes
    2   sun  gale    dry  yes
    3  rain  calm    wet  yes
    4  rain  calm    wet   no
    5  rain  gale    wet   no
    6  rain  gale    wet   no
    """
    columns = {
        "sky": "sun sun rain rain rain rain",
        "wind": "calm gale calm calm gale gale",
        "ground": "dry dry wet wet wet wet",
        "walk": "yes yes yes no no no",
    }
    frame = pd.DataFrame({name: values.split() for name, values in columns.items()}, index=range(1, 7))
    return DecisionTable(frame, "walk")
