"""Typing text cells: gap marks, numbers in either decimal convention, dates."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .table import Guesses, Options, listing

GAP_MARKS = {"", "?", "n/a", "nan", "null", "<na>", "<null>", "nat", "\\n"}
GAP_MARKS |= {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
# Among words these may be real values: NA is a region, None a dose, - a test result.
GAP_MARKS_AMONG_NUMBERS = GAP_MARKS | {
    "na",
    "n.a.",
    "none",
    "missing",
    "-",
    "--",
    "–",
    "—",
    ".",
    "..",
    "缺失",
}

_SPACES = " '’\u00a0\u202f"
_UNITS = "$€£¥￥%"
_ISO_DATE = r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?$"


def _number_pattern(decimal: str, thousands: str | None = None) -> str:
    """Matches one number, in the syntax that Python and Arrow share."""
    marks = thousands if thousands is not None else _SPACES + ".,".replace(decimal, "")
    whole = "[0-9]+" + (
        f"|[1-9][0-9]{{0,2}}(?:[{marks}][0-9]{{2}})*(?:[{marks}][0-9]{{3}})+" if marks else ""
    )
    digits = f"(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    unit = f"[{_UNITS}]"
    amount = f"(?:{unit} ?)?(?:{digits}|[iI]nf(?:inity)?)(?:[{_SPACES}]?{unit})?"
    return f"^(?:(?:{unit}?[+−-])?{amount}|[(]{amount}[)])$"  # accountants put losses in brackets


NUMBER = re.compile(f"{_number_pattern('.')}|{_number_pattern(',')}")


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor a gap mark."""
    return cell.lower() not in GAP_MARKS_AMONG_NUMBERS and not NUMBER.match(cell)


def as_text(value: Any) -> str:
    """A value as a person would type it: 1.0 and 1 are the same code."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(value).strip()


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def _among(cells: pa.Array, marks: set[str]) -> np.ndarray:
    return pc.is_in(cells, pa.array(marks, cells.type)).to_numpy(zero_copy_only=False)


def _distinct(cells: pa.Array, mask: np.ndarray) -> list[str]:
    return cells.filter(mask).unique().to_pylist() if mask.any() else []


class TextColumns:
    """Text cells, matched all at once. Every mask is columns × rows."""

    def __init__(self, cells: pa.Array, n_columns: int, options: Options) -> None:
        self.cells = pc.utf8_trim_whitespace(cells)
        self.shape = (n_columns, len(cells) // n_columns)
        self.options = options
        if options.gap_marks is None:
            lower = pc.utf8_lower(self.cells)
            self.gap = _among(lower, GAP_MARKS).reshape(self.shape)
            self.mark = _among(lower, GAP_MARKS_AMONG_NUMBERS).reshape(self.shape)
        else:
            self.gap = self.mark = _among(self.cells, {"", *map(as_text, options.gap_marks)}).reshape(
                self.shape
            )
        self.digits = pc.ascii_is_decimal(self.cells).to_numpy(zero_copy_only=False).reshape(self.shape)
        self.fits = {
            decimal: _matches(self.cells, _number_pattern(decimal, options.thousands)).reshape(self.shape)
            & ~self.mark
            for decimal in options.decimal or ".,".replace(options.thousands or " ", "")
        }

    def column(self, j: int) -> pa.Array:
        return self.cells.slice(j * self.shape[1], self.shape[1])

    def own_decimal(self, j: int) -> str | None:
        """The decimal mark under which more of the column's cells are numbers, if there is one."""
        counts = {decimal: fits[j].sum() for decimal, fits in self.fits.items()}
        return None if counts.get(".") == counts.get(",") else max(counts, key=counts.__getitem__)

    def numbers(self, j: int, decimal: str) -> np.ndarray | None:
        """The column's numbers, with NaN for gaps and stray words. None if it is not a column of numbers."""
        cells, fits = self.column(j), self.fits[decimal][j]
        words, found = ~fits & ~self.mark[j], cells.filter(fits)
        if words.any():
            n_words, variety = words.sum(), len(found.unique())
            slip = n_words <= 2 and len(found) >= 4 * n_words
            note = variety > 10 and len(found) > n_words and variety >= 5 * len(_distinct(cells, words))
            if not (slip or note):
                return None
        if self.digits[j][fits].all():
            if _matches(found, "^0.|.{16}").any():
                return None  # codes: as numbers they would lose their zeros or their last digits
        elif decimal == "," or _matches(found, "[^0-9.eE+-]").any():
            if sum(_matches(found, f"[{unit}]").any() for unit in _UNITS) > 1:
                return None
            found = pc.replace_substring_regex(found, f"[){_SPACES}{_UNITS}{'.,'.replace(decimal, '')}]", "")
            found = pc.replace_substring_regex(pc.replace_substring(found, ",", "."), "[−(]", "-")
        values = np.full(len(cells), np.nan)
        values[fits] = found.cast(pa.float64()).to_numpy()
        return values


def parse_numbers(text: pd.Series) -> np.ndarray | None:
    """Read a column of text by the rules for files. None unless nearly all of it is numbers."""
    columns = TextColumns(pa.array(text.fillna("").tolist(), pa.large_string()), 1, Options())
    values = columns.numbers(0, columns.own_decimal(0) or ".")
    return None if values is None or np.isnan(values).all() else values


def type_columns(
    cells: pa.Array,
    names: list[str],
    lines: Sequence[int],
    sep: str | None,
    options: Options,
    guesses: Guesses,
) -> pd.DataFrame:
    """Type the cells of a table, given column after column. A workbook has no ``sep``."""
    text = TextColumns(cells, len(names), options)
    own = [text.own_decimal(j) for j in range(len(names))]
    numbers = {j: text.numbers(j, decimal or ".") for j, decimal in enumerate(own)}
    numeric = {j: values for j, values in numbers.items() if values is not None}
    proven = {own[j] for j in numeric if own[j]} | ({options.decimal or "."} if sep is None else set())
    decimals, groupings = set(), set()
    for j in [j for j in numeric if not (text.digits[j] | text.mark[j]).all()]:
        column, fits = text.column(j), next(iter(text.fits.values()))[j]
        decimal = own[j] or "."
        if not own[j] and (marked := _matches(column, "[.,]") & fits).any():
            i = int(marked.argmax())
            where = f"Line {lines[i]}, column {names[j]!r}"
            decimal = _settle_decimal(column[i].as_py(), where, (marked == fits).all(), proven, sep)
            numeric[j] = text.numbers(j, decimal)  # type: ignore[assignment]
        found = column.filter(text.fits[decimal][j])
        if _matches(found, f"[{decimal}]").any():
            decimals.add(decimal)
        if (grouped := _matches(found, f"[0-9][^0-9eE{decimal}][0-9]")).any():
            groupings |= set(re.findall(rf"\d([^\deE{decimal}])\d", found[int(grouped.argmax())].as_py()))
    guesses.note("decimal mark", listing(sorted(decimals)), "decimal")
    guesses.note("thousands separator", listing(sorted(groupings)), "thousands")

    gaps = _find_gaps(text, {j for j, values in numeric.items() if not np.isnan(values).all()})
    marks = [mark for mark in _distinct(text.cells, gaps.ravel()) if mark]
    guesses.note("gap marks", listing(marks, most=10), "gap_marks")
    guesses.note(
        "kept as values, not gaps", listing(_distinct(text.cells, (text.mark & ~gaps).ravel())), "gap_marks"
    )
    return pd.DataFrame(
        {name: _typed(text.column(j), numeric.get(j), gaps[j]) for j, name in enumerate(names)}, copy=False
    )


def _settle_decimal(cell: str, where: str, all_marked: bool, proven: set[str | None], sep: str | None) -> str:
    """Choose for a column like 1,234 or 1.234, which is numbers either way."""
    if len(proven) == 1:
        return "," if "," in proven else "."
    # If every cell has the mark, the two readings differ only in the column's unit.
    if not all_marked and (proven or sep == ";" or ("," in cell and sep != ",")):
        raise ValueError(
            f"{where}: {cell!r} may hold a decimal mark or a thousands separator. Set decimal to ',' or '.'."
        )
    return "," if sep == ";" and "," in cell else "."


def _find_gaps(text: TextColumns, numeric: set[int]) -> np.ndarray:
    """Among words, a doubtful mark is a gap only if the file uses it as one elsewhere."""
    doubtful = text.mark & ~text.gap
    found = {
        j: _distinct(text.column(j), doubtful[j]) for j in map(int, np.flatnonzero(doubtful.any(axis=1)))
    }
    in_use = {mark for j in numeric & set(found) for mark in found[j]}
    if Counter(mark for marks in found.values() for mark in marks)["NA"] > 1:
        in_use.add("NA")
    gaps = text.gap.copy()
    for j in found:
        column = text.column(j)
        beside_codes = (_matches(column, "^[A-Z]{2}$") & ~text.mark[j]).any()  # NA beside EU is a region
        gaps[j] |= _among(column, in_use - {"NA"} if beside_codes else in_use)
    return gaps


def _typed(cells: pa.Array, numbers: np.ndarray | None, gaps: np.ndarray) -> Any:
    if numbers is not None:
        words = np.isnan(numbers) & ~gaps
        if not words.any():
            whole = not gaps.any() and np.abs(numbers).max() < 2**53 and (numbers % 1 == 0).all()
            return numbers.astype(np.int64) if whole else numbers
        if not np.isnan(numbers).all():
            # Both are kept, so reading loses nothing; the encoder says what it does with the words.
            return pd.Series(np.where(words, cells.to_numpy(zero_copy_only=False), numbers), dtype=object)
    text = pd.Series(pc.if_else(gaps, None, cells), dtype="str")
    if (_matches(cells, _ISO_DATE) | gaps).all():
        dates = pd.to_datetime(text, format="ISO8601", errors="coerce")
        if dates.count() == text.count():
            return dates
    return text
