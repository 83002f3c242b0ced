"""What each column is: a measurement, a category, or something that is not to be clustered."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..text import did_you_mean
from .cells import as_text, parse_numbers

MAX_CATEGORIES = 1000

# Names are matched as lower-case words, so "PatientID" is "patient id" and "humid" holds no id.
_ID_NAME = re.compile(
    r"^id\b|\b(id|uid|uuid|identifier|zip|zipcode|postcode|phone)$|^unnamed 0|编号|序号|学号|工号"
)
_CODE_NAME = re.compile(r"\bcode$|代码|编码")
_NUMBERING_NAME = re.compile(
    r"^$|id$|\b(no|nr|num|number|index|idx|key|row|rownames|serial|sample|subject|patient|case|record|obs)$"
)
_NOTE_NAME = re.compile(r"\b(comments?|notes?|remarks?|description)$|备注|说明")
_YEAR_NAME = re.compile(r"\b(year|yr)\b|^年[份度]?$")
_DATE_NAME = re.compile(r"\b(date|timestamp)\b|日期")

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m|z|utc|[+-]\d\d:?\d\d)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}|(19|20)\d\d[-/](0\d|1[0-2])|\d{4}年\d\d?月(\d\d?日)?"
    rf"|(\d\d?[-. ]*)?{_MONTH}[- ](\d\d?(st|nd|rd|th)?,? )?\d{{2,4}}"
)
_DATE = re.compile(rf"([a-z]{{3,9}},? )?({_DAY})([ t,]+{_CLOCK})?|{_CLOCK}", re.IGNORECASE)


def require_columns(names: Iterable[Any], columns: Iterable[Any]) -> None:
    """Refuse a name that is not among the columns, and offer the nearest that is.

    >>> require_columns(["speceis"], ["island", "species"])
    Traceback (most recent call last):
    ValueError: There is no column 'speceis'. Did you mean 'species'?
    """
    known = dict.fromkeys(columns)
    for name in names:
        if name not in known:
            raise ValueError(f"There is no column {name!r}. {did_you_mean(name, known)}")


def is_label_name(name: str) -> bool:
    """Whether a column's name marks it as the class (决策属性)."""
    return name.strip().lower() in ("class", "label", "target", "类别")


def holds_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def to_text(column: pd.Series) -> pd.Series:
    """Each value as text, so that a category is the same whichever type it arrives in. Blanks are gaps."""
    if isinstance(column.dtype, pd.StringDtype):
        return column.astype("str").str.strip().replace("", None)
    if column.dtype == object:  # may hold lists, which cannot be factorized
        column = column.map(as_text, na_action="ignore")
    codes, values = pd.factorize(column)
    text = np.array([*(as_text(value) or None for value in values.tolist()), None], dtype=object)
    return pd.Series(text[codes], index=column.index, dtype="str")


def to_numbers(column: pd.Series) -> np.ndarray | None:
    """The column as floats, with NaN for gaps, infinities and stray words. None if it is not numbers."""
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    values = (
        column.to_numpy(dtype=float, na_value=np.nan)
        if holds_numbers(column)
        else parse_numbers(to_text(column))
    )
    return None if values is None else np.where(np.isfinite(values), values, np.nan)


def guess_role(name: str, column: pd.Series, is_first: bool) -> tuple[str, str]:
    """Return the column's role and, if it is to be left out, the reason."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    if column.dtype.kind == "M" and column.count():
        return "date", "it is a date or a time"
    if declared or (values := to_numbers(column)) is None:
        return _text_role(words, to_text(column))
    return _number_role(words, values[~np.isnan(values)], is_first)


def _number_role(name: str, values: np.ndarray, is_first: bool) -> tuple[str, str]:
    distinct = np.unique(values)
    if len(distinct) < 2 or np.ptp(distinct) <= 1e-15 * abs(distinct[0]):  # rounding error is no variety
        return "constant", "it has one value" if len(distinct) else "it is empty"
    if (distinct % 1).any():
        return "measurement", ""
    low, high = distinct[0], distinct[-1]
    if _YEAR_NAME.search(name) and low >= 1800 and high <= 2100:
        return "date", "it is a calendar year"
    if _DATE_NAME.search(name) and low >= 10_000:
        return "date", "it is a date"
    if _ID_NAME.search(name) or _CODE_NAME.search(name):
        few = len(distinct) <= min(20, len(values) / 3)
        return ("category", "") if few else ("identifier", "it is named like an id")
    if _is_counter(name, values, distinct, is_first):
        return "identifier", "it numbers the rows"
    # Amounts this large are rounded or named; UCI files begin with a bare sample code.
    long_codes = len(distinct) >= max(10, 0.9 * len(values)) and np.median(values) >= 1e5
    unnamed = is_first and name == "x1"
    if long_codes and (unnamed or _NUMBERING_NAME.search(name)) and np.mean(values % 10 == 0) < 0.3:
        return "identifier", "it holds long codes that hardly repeat"
    if len(distinct) == 2 and (low, high) in ((0, 1), (1, 2)):
        return "category", ""
    return "measurement", ""


def _is_counter(name: str, values: np.ndarray, distinct: np.ndarray, is_first: bool) -> bool:
    """Whether whole numbers count rows, through the table or within groups. Being sorted is not enough."""
    steps, from_one = np.diff(values), distinct[0] in (0, 1)
    in_order, named = np.mean(np.abs(steps) == 1) >= 0.8, bool(_NUMBERING_NAME.search(name))
    if len(distinct) < len(values):
        return np.mean(steps == 1) >= 0.75 and (named or (from_one and len(distinct) >= 20))
    dense = len(values) >= 0.8 * (distinct[-1] - distinct[0] + 1)
    if named:
        return dense or (is_first and bool((steps > 0).all()))
    if in_order:
        return dense and len(values) >= (8 if from_one else 100)
    return dense and is_first and from_one and len(values) >= 20


def _text_role(name: str, text: pd.Series) -> tuple[str, str]:
    counts = text.value_counts()
    n, n_distinct = int(counts.sum()), len(counts)
    if not n:
        return "constant", "it is empty"
    sample = counts.index[:200].tolist()
    if np.average([bool(_DATE.fullmatch(value)) for value in sample], weights=counts.iloc[:200]) >= 0.8:
        return "date", "it is a date or a time"
    # Two Chinese characters make about one word.
    n_words = np.mean([len(value.split()) + len(re.findall("[一-鿿]", value)) / 2 for value in sample])
    varied = n_distinct > MAX_CATEGORIES or n_distinct > max(9, n / 2) or n_distinct == n >= 5
    if _NOTE_NAME.search(name) or (
        n_words >= 4 and (varied or (counts == 1).sum() >= max(3, n_distinct / 3))
    ):
        return "free text", "it is free text"
    if n_distinct == 1 and n > 0.9 * len(text):  # with more blanks it is a tick box
        return "constant", "it has one value"
    if varied or (_ID_NAME.search(name) and n_distinct > min(20, n / 3)):
        return "identifier", f"it has {n_distinct:,} different values in {n:,} rows"
    return "category", ""
