"""Splitting delimited text into rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator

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
    if sep.strip(" ") and lines:
        check_shape(len(lines), lines[len(lines) // 2].count(sep) + 1)
    start = 0
    try:
        for end, cells in _records(lines, sep):
            if end - start > 1 or (end == len(lines) and sep.strip(" ") and lines[start].count('"') % 2):
                # A stray quote would swallow the rows after it.
                list(csv.reader(lines[start:end], delimiter=sep, skipinitialspace=True, strict=True))
            rows.append(Row(skip + start + 1, cells))
            check_shape(len(rows) if len(cells) > 1 else 1, len(cells))
            start = end
    except csv.Error as error:
        raise ValueError(
            f"Line {skip + start + 1} has a quote that is never closed, or a cell that is too long ({error}). "
            "Mend that line; the file may be cut short."
        ) from None
    return rows, sep


def _records(lines: list[str], sep: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's cells, and the number of lines read up to its end."""
    if sep == "  ":
        return enumerate((re.split(r"\s{2,}|\t", line.strip()) if line.strip() else [] for line in lines), 1)
    source = (line.replace("\t", " ").strip() + "\n" for line in lines) if sep == " " else lines
    reader = csv.reader(source, delimiter=sep, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader)


def _guess_separator(lines: list[str]) -> str:
    longest = max(map(len, lines[:_SAMPLE_LINES]), default=1)
    sample = lines[: min(_SAMPLE_LINES, max(10, _SAMPLE_CHARACTERS // longest))]
    sample = [line for line in sample if line.strip() and not line.startswith("# ")]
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
