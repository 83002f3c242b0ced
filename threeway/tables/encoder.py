"""From a table of any columns to numbers that can be clustered."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from ..validation import refuse_dask
from .gaps import donor_rows, fill_gaps
from .roles import (
    MAX_CATEGORIES,
    guess_role,
    holds_numbers,
    is_label_name,
    require_columns,
    to_numbers,
    to_text,
)
from .scaling import Levels, Scale
from .table import MAX_CELLS, listing, unique_names

_MEASUREMENTS_SHARE = 2 / 3


class TableEncoder(TransformerMixin, BaseEstimator):
    """Give each column a role, and turn the measurements and categories into numbers.

    A measurement (数值属性) is scaled to 0…1 over its ordinary range; wild values are pulled in and gaps
    are filled from similar rows. A category (分类属性) becomes 0/1 columns, weighted so as not to swamp
    the measurements. Labels, identifiers, constants, dates and free text are left out. No row is dropped.

    Parameters
    ----------
    label : str, optional
        The class column. One named class, label, target or 类别 is held out in any case.
    ignore, categorical, numeric : list of str
        Columns to leave out, to treat as categories, and to treat as measurements, whatever they look like.

    Attributes
    ----------
    roles_ : DataFrame
        For each input column, its ``role``, its number of ``gaps`` and its ``treatment`` in words.
    sources_ : Series
        For each output column, the input column that it came from.
    category_weight_ : float
        The distance between two rows that differ in one category only.

    Examples
    --------
    >>> table = pd.DataFrame({"id": ["a", "b", "c"], "mass": [3.0, None, 5.0], "sex": ["f", "m", "f"]})
    >>> encoder = TableEncoder().fit(table)
    >>> encoder.roles_["role"].tolist()
    ['identifier', 'measurement', 'category']
    >>> encoder.transform(table)["mass"].tolist()
    [0.0, 0.5, 1.0]
    """

    def __init__(
        self,
        label: str | None = None,
        ignore: Iterable[str] = (),
        categorical: Iterable[str] = (),
        numeric: Iterable[str] = (),
    ) -> None:
        self.label = label
        self.ignore = ignore
        self.categorical = categorical
        self.numeric = numeric

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's role and treatment. ``y`` is not used."""
        frame = self._as_frame(X)
        validate_data(self, X if isinstance(X, pd.DataFrame) else frame.to_numpy(), skip_check_array=True)
        given = self._given_roles(frame.columns)
        self.scales_: dict[str, Scale] = {}
        self.levels_: dict[str, Levels] = {}
        roles = {}
        for j, (name, column) in enumerate(frame.items()):
            role, reason = given.get(name) or guess_role(name, column, is_first=j == 0)
            if role == "identifier" and frame.shape[1] == 1 and holds_numbers(column):
                role = "measurement"
            if role == "measurement":
                values = _numbers(name, column)
                if np.isnan(values).all():
                    raise ValueError(f"Column {name!r} holds no numbers, so it cannot be a measurement.")
                scale = self.scales_[name] = Scale.fit(values)
                roles[name] = role, np.isnan(values).sum(), _describe_measurement(scale, values, column)
            elif role == "category":
                text = to_text(column)
                if not 0 < (count := text.nunique()) <= MAX_CATEGORIES:
                    raise ValueError(
                        f"Column {name!r} has {count:,} categories; the limits are 1 and {MAX_CATEGORIES:,}. "
                        "Ignore it, or group its values."
                    )
                levels = self.levels_[name] = Levels.fit(text)
                roles[name] = role, text.isna().sum(), _describe_category(levels, text)
            else:
                roles[name] = role, column.isna().sum(), f"left out: {reason}"
        self.roles_ = pd.DataFrame.from_dict(roles, orient="index", columns=["role", "gaps", "treatment"])
        self.roles_.index.name = "column"
        self.category_weight_ = _category_weight(list(self.scales_.values()), len(self.levels_))
        self.sources_ = self._name_outputs(len(frame))
        self.gap_weights_ = self._weigh_gaps(len(frame))
        self.donors_ = self._encode(frame.iloc[donor_rows(len(frame), len(self.sources_))])
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Return finite floats on the index of X. Columns that were left out need not be present."""
        Z = self._encode(X)
        fill_gaps(Z, self.donors_)
        # A row that is wild in many columns lands no further out than a row that is wild in one.
        rows = np.flatnonzero((Z.min(axis=1) < 0) | (Z.max(axis=1) > 1))
        inside = Z[rows].clip(0, 1)
        excess = Z[rows] - inside
        Z[rows] = inside + excess / np.linalg.norm(excess, axis=1, keepdims=True).clip(min=1)
        return pd.DataFrame(Z, index=_index(X), columns=self.get_feature_names_out(), copy=False)

    def _encode(self, X: Any) -> np.ndarray:
        """The numbers, with NaN in the gaps that other rows are to fill."""
        blocks = []
        for name, values in self._used(X).items():
            coder = self.scales_.get(name) or self.levels_[name]
            in_full = isinstance(coder, Scale) and not coder.is_flag
            blocks.append(coder.encode(values) * (1 if in_full else self.category_weight_))
        return np.column_stack(blocks)

    def used_columns(self, X: Any) -> pd.DataFrame:
        """The measurements, as floats in their own units, and the categories, as text. Gaps are kept."""
        used = {name: getattr(values, "array", values) for name, values in self._used(X).items()}
        return pd.DataFrame(used, index=_index(X))

    def gap_share(self, X: Any) -> pd.Series:
        """The share of each row's information that is missing, from 0 to 1.

        Measurements together count for at least two thirds. Columns that are empty in most rows do not count.
        """
        gaps = np.column_stack([pd.isna(values) for values in self._used(X).values()])
        return pd.Series((gaps @ self.gap_weights_).round(12), index=_index(X), name="gap_share")

    def wild_cells(self, X: Any) -> pd.DataFrame:
        """For each measurement, whether the value lies far beyond the bulk of its column, as a typo does."""
        used = self._used(X)
        wild = {name: scale.is_wild(used[name]) for name, scale in self.scales_.items()}
        return pd.DataFrame(wild, index=_index(X), dtype=bool)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """A measurement keeps its name; a category's columns are named ``column=value``."""
        check_is_fitted(self)
        return self.sources_.index.to_numpy(dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _as_frame(self, X: Any) -> pd.DataFrame:
        refuse_dask(self, X)
        if not isinstance(X, pd.DataFrame):
            values = check_array(X, dtype=None, ensure_all_finite=False)
            return pd.DataFrame(values, columns=[f"x{j}" for j in range(values.shape[1])]).infer_objects()
        frame = X.set_axis([str(name) for name in X.columns], axis=1)
        if frame.columns.has_duplicates:
            raise ValueError(
                f"Two columns are named {frame.columns[frame.columns.duplicated()][0]!r}. Rename one."
            )
        if frame.empty:
            raise ValueError(f"The table is empty: it has {len(frame)} rows and {frame.shape[1]} columns.")
        return frame

    def _given_roles(self, columns: pd.Index) -> dict[str, tuple[str, str]]:
        """The roles that names and parameters fix. Later ones win."""
        roles = {name: ("label", "its name marks it as the class") for name in columns if is_label_name(name)}
        for given, role, reason in [
            (self.numeric, "measurement", ""),
            (self.categorical, "category", ""),
            (self.ignore, "ignored", "it was to be ignored"),
            (self.label, "label", "it is the class"),
        ]:
            names = (
                [] if given is None else [str(name) for name in ([given] if np.isscalar(given) else given)]
            )
            require_columns(names, columns)
            roles |= dict.fromkeys(names, (role, reason))
        return roles

    def _name_outputs(self, n_rows: int) -> pd.Series:
        outputs = [(name, name) for name in self.scales_]
        outputs += [
            (f"{name}={value}", name) for name, levels in self.levels_.items() for value in levels.columns
        ]
        if not outputs:
            found = ", ".join(f"{name!r} ({role})" for name, role in self.roles_["role"].iloc[:8].items())
            raise ValueError(f"No column is a measurement or a category (n_samples={n_rows}): {found}.")
        if n_rows * len(outputs) > 4 * MAX_CELLS:
            raise ValueError(
                f"The categories would make {len(outputs):,} columns of {n_rows:,} rows; the limit is "
                f"{4 * MAX_CELLS:,} cells. Ignore some of them."
            )
        position = {name: j for j, name in enumerate(self.roles_.index)}
        names, sources = zip(*sorted(outputs, key=lambda output: position[output[1]]), strict=True)
        return pd.Series(sources, index=unique_names(names), name="source")

    def _weigh_gaps(self, n_rows: int) -> np.ndarray:
        used = self.roles_.loc[self.sources_.unique()]
        filled = 1 - used["gaps"].to_numpy() / n_rows
        ticks = [name in self.levels_ and self.levels_[name].blank_is_value for name in used.index]
        weights = filled * (filled >= 0.5) * ~np.array(ticks)
        if not weights.any():
            return weights
        weights /= weights.sum()
        measured = (used["role"] == "measurement").to_numpy()
        if 0 < (share := weights[measured].sum()) < _MEASUREMENTS_SHARE:
            weights *= np.where(
                measured, _MEASUREMENTS_SHARE / share, (1 - _MEASUREMENTS_SHARE) / (1 - share)
            )
        return weights

    def _used(self, X: Any) -> dict[str, Any]:
        """The columns in use: an array of floats for a measurement, a Series of text for a category."""
        check_is_fitted(self)
        frame = self._as_frame(X)
        if not isinstance(X, pd.DataFrame) or not (
            hasattr(self, "feature_names_in_") or set(self.sources_) <= set(frame)
        ):
            if frame.shape[1] != self.n_features_in_:
                raise ValueError(
                    f"X has {frame.shape[1]} features, but TableEncoder is expecting "
                    f"{self.n_features_in_} features as input."
                )
            frame.columns = self.roles_.index
        names = self.sources_.unique().tolist()
        require_columns(names, frame.columns)
        return {
            name: _numbers(name, frame[name])
            if name in self.scales_
            else self.levels_[name].respell(to_text(frame[name]))
            for name in names
        }


def _category_weight(scales: list[Scale], n_categories: int) -> float:
    """k-means prefers the clean split of a category to any cut through a measurement of equal spread.

    So a category counts for less than one standard deviation, unless most columns have few values anyway.
    """
    spreads = [scale.spread for scale in scales if not scale.is_flag]
    if not any(spreads):
        return 1.0
    n_continuous = sum(scale.is_continuous for scale in scales)
    ratio = (n_categories + len(scales) - n_continuous) / max(n_continuous, 1)
    return float(np.mean(spreads) * np.clip(0.6 * np.sqrt(ratio), 0.5, 1.5))


def _index(X: Any) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(np.asarray(X)))


def _numbers(name: str, column: pd.Series) -> np.ndarray:
    values = to_numbers(column)
    if values is None:  # too few numbers to pass for a measurement unasked, as in a small batch of new rows
        values = pd.to_numeric(to_text(column), errors="coerce").to_numpy(dtype=float)
    return np.where(np.isfinite(values), values, np.nan)


def _describe_measurement(scale: Scale, values: np.ndarray, column: pd.Series) -> str:
    parts = [f"scaled from {scale.low:.6g}…{scale.high:.6g} to 0…1"]
    if scale.is_flag:
        parts.append("weighted as a category, since it has two values")
    if len(wild := values[scale.is_wild(values)]):
        parts.append(f"wild values pulled in: {listing([float(f'{value:.6g}') for value in wild], most=3)}")
    if (gaps := np.isnan(values)).any():
        if strays := to_text(column[gaps]).dropna().unique().tolist():
            parts.append(f"taken as gaps: {listing(strays, most=3)}")
        parts.append(
            "gaps are filled from similar rows"
            if np.isnan(scale.gap)
            else f"gaps take the median, {scale.gap:.6g}"
        )
    return "; ".join(parts)


def _describe_category(levels: Levels, text: pd.Series) -> str:
    usual = levels.respell(text)
    count = usual.nunique()
    parts = [f"{count:,} value{'s' * (count > 1)}, compared as same or different"]
    if respelt := text[text.notna() & (text != usual)].unique().tolist():
        parts.append(f"joined to a commoner spelling: {listing(respelt, most=3)}")
    if count > len(levels.values):
        parts.append(f"all but the commonest {len(levels.values)} are pooled")
    if text.hasnans:
        parts.append("a blank counts as a value" if levels.blank_is_value else "gaps favour no value")
    return "; ".join(parts)
