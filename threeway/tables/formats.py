"""Formats that declare their own columns: ARFF, KEEL, Parquet and MATLAB; and the sheets of a workbook."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import arff
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import python_calamine as calamine
import scipy.io
import scipy.sparse

from .table import MAX_UNPACKED_BYTES, Guesses, check_shape, listing, unique_names

_QUOTED = r"'(?:\\.|[^'\\])*'" + r'|"(?:\\.|[^"\\])*"'
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)


@contextmanager
def _intact(kind: str) -> Iterator[None]:
    """Each library has its own errors for a damaged file."""
    try:
        yield
    except Exception as error:
        cause = " ".join(str(error).split())[:120]
        raise ValueError(
            f"It is truncated, damaged, too large or not {kind} ({cause}). Save or fetch it again."
        ) from error


def read_arff(lines: list[str]) -> tuple[pd.DataFrame, pd.DataFrame, str | None]:
    """Return the typed frame, the cells as typed, and the class. KEEL is ARFF with a few more words."""
    lines = [line.strip() for line in lines]
    kinds: dict[str, str] = {}
    roles: dict[str, list[str]] = {}
    # liac-arff reads only a plain header. It is rewritten line for line, so messages name the right line.
    for i, line in enumerate(lines):
        word = line.lower().split(maxsplit=1)[0] if line else ""
        if word == "@data":
            check_shape(len(lines) - i, len(kinds))
            break
        if word == "@relation":
            lines[i] = "@relation table"
        elif word in ("@inputs", "@input", "@outputs", "@output"):
            roles[word.rstrip("s")] = [name.strip(" \t'\"") for name in line[len(word) :].split(",")]
        elif match := _ATTRIBUTE.match(line):
            name, kind = match[1].strip("'\"").replace("\\'", "'"), match[2]
            if name in kinds or not re.match(r"\{.*\}|numeric|real|integer|string|date", kind, re.IGNORECASE):
                raise ValueError(
                    f"Line {i + 1}: attribute {name!r} is repeated, or its type {kind!r} is not supported."
                )
            kinds[name] = "nominal" if kind[0] == "{" else "text" if kind[0] in "sSdD" else "number"
            lines[i] = f"@attribute a{i} {_quote_values(kind) if kind[0] == '{' else 'string'}"
    else:
        raise ValueError("It has no @data line, so the file looks truncated. Get the whole file.")
    try:
        rows = arff.load(line.replace("<null>", "?") for line in lines)["data"]
    except (arff.ArffException, ValueError) as error:
        # liac-arff formats its message with %, which a cell may hold.
        cause = (
            error.message.replace("line %d", f"line {error.line}")
            if isinstance(error, arff.ArffException)
            else error
        )
        raise ValueError(
            f"{str(cause)[:200].rstrip('.')}. Mend that line; the file may be truncated."
        ) from None

    cells = pd.DataFrame(rows, columns=list(kinds), dtype="str")
    frame = {}
    for name, column in cells.items():
        frame[name] = column.astype("category") if kinds[name] == "nominal" else column
        if kinds[name] == "number":
            frame[name] = pd.to_numeric(column.to_numpy(dtype=object), errors="coerce")
            if (wrong := np.isnan(frame[name]) & column.notna() & (column.str.lower() != "nan")).any():
                raise ValueError(
                    f"Data row {wrong.argmax() + 1} has {column[wrong].iloc[0]!r} in the numeric attribute "
                    f"{name!r}. Mend it, or write ? for a gap."
                )
    # Weka takes the last attribute as the class.
    outputs = roles.get("@output") or [name for name in kinds if name not in roles.get("@input", kinds)]
    outputs = outputs or [name for name in list(kinds)[1:][-1:] if kinds[name] == "nominal" and not roles]
    return pd.DataFrame(frame), cells.fillna("?"), next((name for name in outputs if name in kinds), None)


def _quote_values(declaration: str) -> str:
    """liac-arff's pattern takes exponential time over a list that holds an unquoted space."""
    values = re.findall(rf"({_QUOTED})|([^,\s][^,]*)", declaration[1 : declaration.rindex("}")])
    return "{" + ",".join(quoted or repr(bare.strip()) for quoted, bare in values) + "}"


def read_parquet(data: bytes) -> pd.DataFrame:
    """A stored index becomes the first columns, and raw bytes become hexadecimal text."""
    with _intact("a Parquet file"):
        file = pq.ParquetFile(pa.BufferReader(data))
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    _check_unpacked(sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
    with _intact("a Parquet file"):
        frame = file.read().to_pandas()
    for field in file.schema_arrow:
        if field.type in (pa.binary(), pa.large_binary()) and field.name in frame:
            frame[field.name] = frame[field.name].map(bytes.hex, na_action="ignore")
    if frame.index.name or not isinstance(frame.index, pd.RangeIndex):
        names = [name or f"Unnamed: {i}" for i, name in enumerate(frame.index.names)]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    return frame.set_axis(unique_names([str(name) for name in frame.columns]), axis=1).reset_index(drop=True)


def read_mat(data: bytes) -> tuple[pd.DataFrame, str | None]:
    """Return the matrix X, with the vector Y as its last column and class if there is one."""
    if data.startswith(b"MATLAB 7.3"):
        raise ValueError("MATLAB's v7.3 format is not supported. Save it with save(..., '-v7').")
    with _intact("a MATLAB file"):
        shapes = {name: shape for name, shape, _ in scipy.io.whosmat(io.BytesIO(data))}
    x, y = (next((name for name in names if name in shapes), None) for names in ("Xx", "Yy"))
    if x is None or len(shapes[x]) != 2:
        raise ValueError(f"It needs a matrix X and, for classes, a vector Y; it has {listing(list(shapes))}.")
    wanted = [x, y] if y else [x]
    for name in wanted:
        check_shape(int(np.prod(shapes[name][:-1])), shapes[name][-1])
    with _intact("a MATLAB file with numbers in X"):
        variables = scipy.io.loadmat(io.BytesIO(data), variable_names=wanted, squeeze_me=True)
        X, *Y = (v.toarray() if scipy.sparse.issparse(v := variables[name]) else v for name in wanted)
        X = np.reshape(X, shapes[x]).astype(float, casting="same_kind")
    if Y and np.size(Y[0]) == X.shape[1] != len(X):
        X = X.T
    frame = pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(X.shape[1])])
    if y:
        if np.size(Y[0]) != len(X):
            raise ValueError(
                f"{y} has shape {shapes[y]}, but needs one class for each of the {len(X)} rows of {x}."
            )
        frame[y] = np.ravel(Y[0]).tolist()
    return frame, y


def read_sheet(data: bytes, wanted: str | int | None, guesses: Guesses) -> list[list[Any]]:
    """The cells of the sheet with that name or number, or else of the first visible one with a table."""
    if data.startswith(b"PK"):
        with _intact("a workbook"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        _check_unpacked(size)
    with _intact("a workbook"):
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
    if wanted is None:
        visible = [
            sheet.name for sheet in book.sheets_metadata if sheet.visible == calamine.SheetVisibleEnum.Visible
        ]
        choices = visible or names
    elif str(wanted) in names:
        choices = [str(wanted)]
    elif str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        choices = [names[int(wanted) - 1]]
    else:
        raise ValueError(
            f"It has no sheet {wanted!r}. Set sheet to one of {listing(names, most=20)}, or count from 1."
        )
    with _intact("a workbook"):
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in choices]
    # A cover sheet or a few notes are far smaller than the table.
    largest = max(sheet.height * sheet.width for sheet in sheets)
    sheet = next(sheet for sheet in sheets if 4 * sheet.height * sheet.width >= min(largest, 400))
    check_shape(sheet.total_height + 1, sheet.total_width + 1)
    others = [name for name in names if name != sheet.name]
    guesses.note("sheet", f"{sheet.name!r}" + (f"; not read: {listing(others)}" if others else ""), "sheet")
    return sheet.to_python(skip_empty_area=False)


def _check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(
            f"It unpacks to {size / 1e6:,.0f} MB; the limit is {MAX_UNPACKED_BYTES / 1e6:,.0f} MB. "
            "Use a sample."
        )
