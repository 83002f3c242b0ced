"""Splitting delimited text into rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from .cells import NUMBER
from .layout import Row
from .table import Guesses, check_shape

# In order of preference. A comma comes late because it is also a decimal mark.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "spaces", "  ": "wide spaces"}
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _SAMPLE_CELLS = 1000, 500_000, 2000


def split_rows(lines: list[str], sep: str | None, skip: int, guesses: Guesses) -> tuple[list[Row], str]:
    """Return the rows of the text and its separator. The first ``skip`` lines are left whole."""
    rows = [Row(number, [line.rstrip("\r\n")]) for number, line in enumerate(lines[:skip], 1)]
    lines = lines[skip:]
    sep = sep or _guess_separator(lines)
    guesses.note("separator", SEPARATORS.get(sep, repr(sep)), "sep")
    try:
        start = len(lines) // 2  # one line is enough to refuse a table that is too large
        for _, cells in _records(lines[start : start + 1], sep):
            check_shape(len(lines), len(cells))
        start = 0
        for end, cells in _records(lines, sep):
            if end - start > 1 or (end == len(lines) and lines[start].count('"') % 2):
                # A stray quote would swallow the rows after it.
                list(_records(lines[start:end], sep, strict=True))
            rows.append(Row(skip + start + 1, cells))
            start = end
    except csv.Error as error:
        raise ValueError(
            f"Line {skip + start + 1} has a quote that is never closed, or a cell that is too long "
            f"({error}). Mend that line; the file may be truncated."
        ) from None
    return rows, sep


def _records(lines: list[str], sep: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each record's cells, and the number of lines read up to its end."""
    if sep == "  ":
        return enumerate((re.split(r"\s{2,}|\t", line.strip()) if line.strip() else [] for line in lines), 1)
    source = (line.replace("\t", " ").strip() + "\n" for line in lines) if sep == " " else lines
    reader = csv.reader(source, delimiter=sep, skipinitialspace=True, strict=strict)
    return ((reader.line_num, cells) for cells in reader)


def _guess_separator(lines: list[str]) -> str:
    sample = list(islice((line for line in lines if line.strip() and line[:2] != "# "), _SAMPLE_LINES))
    sample = sample[: max(10, _SAMPLE_CHARACTERS // max(map(len, sample), default=1))]
    if sample and "," not in sample[0] and all(re.fullmatch(r"-?\d+(,\d+)?\s*", line) for line in sample[1:]):
        return ";"  # one column with decimal commas
    scores = {sep: _score(sample, sep) for sep in SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _score(sample: list[str], sep: str) -> float:
    """High when the rows come out equally wide, and no other separator is left inside the cells."""
    try:
        rows = [cells for _, cells in _records(sample, sep)]
    except csv.Error:
        return 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if 3 * widths.total() <= len(rows):
        return 0
    others = re.compile("[" + "\t;|,".replace(sep, "") + "]")
    cells = [cell.strip() for row in rows[::-1] for cell in row][:_SAMPLE_CELLS]
    clean = sum(not others.search(cell) or bool(NUMBER.match(cell)) for cell in cells) / len(cells)
    return max(widths.values()) / len(rows) * (0.25 + clean)
