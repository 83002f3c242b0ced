"""Finished runs on disk, under keys that change with the method's settings, its code and the data."""

import dis
import hashlib
import io
import json
import pickle
import sys
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4
from zipfile import BadZipFile

import joblib
import numpy as np
import pandas as pd

from ..regions import Regions
from ..validation import row_index
from .runs import Dataset, Run

_PACKAGE = Path(__file__).parents[1]
_SHOWS_RESULTS = {"plots", "report", "cli.py", "lessons.py", "exercises.py"}
# Read on import, so that an edit made later is not credited to the code that is running.
_OUR_CODE = joblib.hash(
    [version(name) for name in ("numpy", "scipy", "pandas", "scikit-learn", "numba")]
    + [
        path.read_bytes()
        for path in sorted(_PACKAGE.rglob("*.py"))
        if path.relative_to(_PACKAGE).parts[0] not in _SHOWS_RESULTS
    ]
)


def _library(name: str) -> tuple | None:
    """What identifies installed code: its name and when it was installed. None for the user's own code."""
    top = name.partition(".")[0]
    if top in {*sys.stdlib_module_names, __name__.partition(".")[0]}:
        return (name,)
    path = Path(getattr(sys.modules.get(top), "__file__", None) or "")
    installed = top != "__main__" and {"site-packages", "dist-packages"} & set(path.parts)
    return (name, path.stat().st_mtime_ns) if installed else None


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _references(function: FunctionType) -> list[Any]:
    """The globals that a function reads, and the modules that it imports."""
    found: list[Any] = []
    for step in _instructions(function.__code__):
        if step.opname == "IMPORT_NAME":
            found.append(import_module(step.argval))
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            found.append(function.__globals__.get(step.argval))
    return found


def _members(owner: Any) -> dict[str, Any]:
    """What a class or module defines, without the interpreter's own notes on it."""
    return {
        name: value
        for name, value in vars(owner).items()
        if not name.startswith(("__", "_abc_")) or isinstance(value, FunctionType)
    }


class _Fingerprint(pickle.Pickler):
    """Pickle names code; this writes out the user's own, with the helpers and values that it refers to."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.fast = True  # no memo, so the bytes do not depend on which equal objects are one object
        self.seen: list[Any] = []

    def persistent_id(self, obj: Any) -> Any:
        match obj:
            case pd.DataFrame() | pd.Series():
                return _data_key(obj)
            case set() | frozenset():
                return sorted(obj, key=repr)
            case CodeType():
                return obj.co_code, obj.co_consts, obj.co_names, obj.co_varnames
            case staticmethod() | classmethod():
                return [obj.__func__]
            case property():
                return [obj.fget]
            case FunctionType() | type() | ModuleType():
                return self._code(obj)
            case _ if callable(obj) and hasattr(obj, "__wrapped__"):
                return [obj.__wrapped__]  # lru_cache and its kin pickle by name
        return None

    def _code(self, obj: Any) -> Any:
        home = obj.__name__ if isinstance(obj, ModuleType) else obj.__module__ or ""
        name = getattr(obj, "__qualname__", home)
        if "<locals>" not in name and (library := _library(home)):
            return library, name
        if any(obj is other for other in self.seen):
            return name
        self.seen.append(obj)
        if not isinstance(obj, FunctionType):
            return getattr(obj, "__bases__", ()), _members(obj)
        cells = [cell.cell_contents for cell in obj.__closure__ or ()]
        return obj.__code__, obj.__defaults__, obj.__kwdefaults__, cells, _references(obj)


def _data_key(values: Any) -> str:
    table = pd.DataFrame(values)
    cells = pd.util.hash_pandas_object(table).to_numpy()
    return joblib.hash((cells, repr(list(table.columns)), repr(list(table.dtypes))))


def method_key(method: Any) -> str | None:
    """None for a method that holds something unreadable, such as a lock. It is then run every time."""
    stream = io.BytesIO()
    try:
        _Fingerprint(stream).dump((_OUR_CODE, method))
    except (ImportError, TypeError, ValueError, RecursionError, pickle.PicklingError):
        return None
    return hashlib.sha256(stream.getvalue()).hexdigest()[:32]


def dataset_key(data: Dataset) -> str:
    return joblib.hash((_data_key(data.X), _data_key(data.Z), _data_key(data.y), data.k))


def store(path: Path, run: Run) -> None:
    """Write the run whole or not at all. Only arrays and JSON go in, so loading a cache runs no code."""
    fields = vars(run.regions).items()
    arrays: dict[str, Any] = {name: value for name, value in fields if name != "index" and value is not None}
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{uuid4().hex}.part")
    with partial.open("wb") as file:
        np.savez_compressed(file, outcome=json.dumps([run.scores, run.reasons]), **arrays)
    partial.replace(path)


def load(path: Path, data: Dataset) -> Run | None:
    """The stored run, or None if there is none that can be read."""
    try:
        with path.open("rb") as file, np.load(file) as stored:
            fields = {name: array if array.ndim else array.item() for name, array in stored.items()}
    except (OSError, ValueError, EOFError, BadZipFile):
        return None
    scores, reasons = json.loads(fields.pop("outcome"))
    return Run(replace(Regions(**fields), index=row_index(data.X)), scores, reasons)
