"""Finding the table among the rows of a text file or a sheet: titles, header, empty rows, footer."""

import re
from collections import Counter
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from .cells import GAP_MARKS, NUMBER, is_word
from .table import Guesses, Options, listing

_SAMPLE_ROWS, _SAMPLE_COLUMNS, _TITLE_ROWS = 300, 200, 50
_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average|合计|总计|平均值?):?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def is_empty(self) -> bool:
        return not any(map(str.strip, self.cells))


class Layout(NamedTuple):
    """The names (empty where the file has none), the data rows, and which of their cells are the table."""

    names: list[str]
    rows: list[Row]
    columns: range


class Body:
    """What the first rows say about a usual row, against which an unusual one stands out."""

    def __init__(self, rows: list[Row]) -> None:
        sample = rows[:_SAMPLE_ROWS]
        widths = Counter(len(row.cells) for row in reversed(sample))
        self.width = max(
            widths, key=lambda width: (width > 1 and 3 * widths[width] > len(sample), widths[width])
        )
        usual = [row for row in sample if len(row.cells) == self.width]
        self.n_filled = median_low(len(row.filled) for row in usual[len(usual) // 3 :])
        columns = zip(*(row.cells[:_SAMPLE_COLUMNS] for row in usual), strict=True)
        self.counts = [Counter(map(str.strip, column)) for column in columns]
        self.numeric, self.named = [], False
        for counts in self.counts:
            words = sum(n for cell, n in counts.items() if is_word(cell))
            numbers = sum(n for cell, n in counts.items() if NUMBER.match(cell))
            self.numeric.append(numbers >= max(words, 1))
            self.named |= not numbers and not counts[""] and words > 1

    def is_full(self, row: Row) -> bool:
        """Whether the row has cells enough to be more than a title or a note."""
        n_filled = len(row.filled) + (row.cells[0] == "" and len(row.cells) == 2)
        return 2 * n_filled > self.n_filled and (len(row.cells) > 1 or self.width == 1)

    def is_names(self, row: Row, below: Row) -> bool:
        """Whether the row is unlike the columns under it."""
        shift = len(row.cells) == self.width - 1 and any(below.cells[-1:])  # R leaves its index unnamed
        cells = list(zip(map(str.strip, row.cells), self.counts[shift:], self.numeric[shift:], strict=False))
        over_numbers = [(cell, counts) for cell, counts, numeric in cells if numeric and cell]
        if not any(self.numeric):
            repeating = [(cell, counts) for cell, counts, _ in cells if max(counts.values()) > 1]
            return 2 * sum(counts[cell] > 1 for cell, counts in repeating) <= len(repeating)
        words = [counts[cell] for cell, counts in over_numbers if is_word(cell)]
        if words:
            return min(words) == 1 or min(words) == 0 or len(words) == len(over_numbers) > 1
        # Numbers as names: pandas' 0, 1, 2, …, or years.
        run = [cell for cell, _ in over_numbers]
        whole = all(
            cell.isdecimal() for cell, counts in over_numbers for cell in counts if NUMBER.match(cell)
        )
        return (
            _counts_up(run)
            and not _counts_up(below.filled)
            and (run[0] != "0" or not whole or not row.cells[0])
        )


def _counts_up(cells: list[str]) -> bool:
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 5 for cell in cells):
        return False
    run = [int(cell) for cell in cells]
    return (run[0] == 0 or 1900 <= run[0] <= 2100) and all(b - a == 1 for a, b in pairwise(run))


def find_table(
    all_rows: list[Row], sep: str | None, ends_mid_line: bool, options: Options, guesses: Guesses
) -> Layout:
    """Separate the data rows from what surrounds them, and note every row that is left out."""
    rows = [row for row in all_rows if row.line > (options.skip_rows or 0) and not row.is_empty]
    if not rows:
        raise ValueError("It has no rows of data.")
    body, spaced = Body(rows), sep in (" ", "  ")
    start, has_header = _find_start(rows, body, spaced, options)
    header = rows[start] if has_header else None
    end = len(rows) - (
        _count_footer(rows, body, ends_mid_line) if options.skip_footer is None else options.skip_footer
    )
    inner = rows[start + has_header : max(end, 0)]
    data = [row for row in inner if not (header and row.cells == header.cells) and not _is_comment(row, body)]
    if not data:
        raise ValueError("It has no rows of data. If its first row is data, set header to false.")
    if not body.named:
        # With no column that names each row, a row of empty cells may be a case that was not measured.
        between = (row for row in all_rows if data[0].line < row.line < data[-1].line)
        data = sorted(data + [row for row in between if len(row.cells) == body.width and row.is_empty])

    kept = {row.line for row in data}
    guesses.note("header", f"line {header.line}" if header else "none; columns are named x1, x2, …", "header")
    titles = [row for row in all_rows if row.line < rows[start].line and not row.is_empty]
    guesses.note("title rows skipped", _quote(titles), "skip_rows")
    guesses.note("footer rows skipped", _quote(rows[end:]), "skip_footer")
    guesses.note(
        "comments and repeated headers skipped", _quote([row for row in inner if row.line not in kept])
    )
    guesses.note(
        "empty rows skipped", _lines([row for row in all_rows if row.line not in kept and row.is_empty])
    )

    names = _header_cells(header, data, body) if header else [""] * body.width
    data = _square(data, len(names), spaced, ends_mid_line and end == len(rows), guesses)
    in_use = [j for j, name in enumerate(names) if name or any(row.cells[j].strip() for row in data)]
    columns = range(in_use[0], in_use[-1] + 1)
    if len(columns) < len(names):
        guesses.note("empty columns at the edges skipped", str(len(names) - len(columns)))
    names = [names[j] or f"Unnamed: {i}" if header else f"x{i + 1}" for i, j in enumerate(columns)]
    return Layout(names, data, columns)


def _find_start(rows: list[Row], body: Body, spaced: bool, options: Options) -> tuple[int, bool]:
    """The position of the table's first row, and whether that row is a header."""
    headers = []
    top = rows[: 1 if options.skip_rows is not None else _TITLE_ROWS]
    for i, (row, below) in enumerate(zip(top, [*rows[1:], rows[-1]], strict=False)):
        extra = len(row.cells) - (row.cells[0] == "#") - body.width
        if not body.is_full(row) or (spaced and extra not in (-1, 0) and len(row.cells) != body.width):
            continue
        if body.is_names(row, below):
            # Of a title, the names and a row of units, the names are the fullest and touch the row below.
            n_filled = len(row.filled) + (row.cells[0] == "")
            headers.append((len(row.cells) == body.width, n_filled, below.line == row.line + 1, -i))
        elif len(row.filled) >= body.n_filled and extra >= -1:
            break
    if headers:
        return -max(headers)[-1], options.header is not False
    for i, row in enumerate(top):
        if not is_word(row.filled[0]) or (body.is_full(row) and (not spaced or len(row.cells) == body.width)):
            return i, bool(options.header)
    return 0, bool(options.header)


def _count_footer(rows: list[Row], body: Body, ends_mid_line: bool) -> int:
    """Count the notes and totals under the table."""
    count = 0
    for row, above in pairwise(rows[: -_TITLE_ROWS - 1 : -1]):
        first = row.filled[0]
        total = _SUMMARY.fullmatch(first) and first not in above.filled and body.counts[0][first] < 2
        sentence = bool(re.search(r"[\s:：]", " ".join(row.filled))) and is_word(first)
        cut = ends_mid_line and not count and not sentence
        odd = len(row.cells) != body.width
        note = (
            is_word(first)
            and body.counts[0][first] < 2
            and (
                len(row.filled) == 1 < body.n_filled
                or (odd and all(map(is_word, row.filled)) and any(body.numeric))
            )
            and (
                row.line > above.line + 1
                or (odd and not cut)
                or body.numeric[0]
                or (sentence and re.search("[:：]", first))
            )
        )
        if not (total or note):
            break
        count += 1
    return count


def _is_comment(row: Row, body: Body) -> bool:
    first = row.cells[0]
    return first.startswith("#") and len(row.cells) != body.width and first.lower() not in GAP_MARKS


def _header_cells(header: Row, data: list[Row], body: Body) -> list[str]:
    names = [" ".join(cell.split()) for cell in header.cells]
    if names[0] == "#" and len(names) == body.width + 1:
        return names[1:]
    names[0] = names[0].removeprefix("# ") if not names[0].startswith("# of ") else names[0]
    overflows = any(cell.strip() for row in data for cell in row.cells[len(names) :])
    if len(names) == body.width - 1 and overflows and len({row.cells[0] for row in data}) == len(data):
        return ["", *names]  # R's write.table
    return names


def _square(data: list[Row], width: int, spaced: bool, may_be_cut: bool, guesses: Guesses) -> list[Row]:
    """Give every row the table's width, or refuse one whose cells cannot be placed."""
    short = [row for row in data if len(row.cells) < width]
    if may_be_cut and short == data[-1:]:
        raise ValueError(
            f"Line {short[0].line}, the last, stops after {len(short[0].cells)} of {width} cells, so the file "
            "looks truncated. Get the whole file, or set skip_footer to 1."
        )
    for row in data:
        if len(row.cells) != width and (spaced or any(map(str.strip, row.cells[width:]))):
            raise ValueError(
                f"Line {row.line} has {len(row.cells)} cells where the table has {width}: {listing(row.cells)}. "
                "Quote cells that hold the separator and mark gaps with ?, or set sep or skip_rows."
            )
    guesses.note("short rows, ended with gaps", _lines(short))
    return [
        row if len(row.cells) == width else Row(row.line, (row.cells + [""] * width)[:width]) for row in data
    ]


def _lines(rows: list[Row]) -> str:
    return f"line{'s' * (len(rows) > 1)} {listing([row.line for row in rows], most=10)}" if rows else ""


def _quote(rows: list[Row]) -> str:
    return f"{_lines(rows)}: {listing([' '.join(row.filled) for row in rows], most=3)}" if rows else ""
