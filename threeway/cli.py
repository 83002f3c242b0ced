"""The ``threeway`` command: options in, one call out. Heavy imports wait until a command needs them."""

import argparse
import ast
import logging
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from . import __version__
from .report.choices import METHODS, NOTEBOOKS

_COLUMNS: dict[str, Any] = {"action": "append", "metavar": "COLUMN"}
_TABLE_OPTIONS: dict[str, dict[str, Any]] = {
    "ignore": _COLUMNS | {"help": "leave this column out; may be repeated"},
    "categorical": _COLUMNS | {"help": "treat this column as categories; may be repeated"},
    "numeric": _COLUMNS | {"help": "treat this column as a measurement; may be repeated"},
    "format": {"help": "text, arff, keel, excel, parquet or mat"},
    "encoding": {"help": "such as utf-8, gbk or cp1252"},
    "sep": {"help": "one character, or tab or spaces"},
    "header": {"action": argparse.BooleanOptionalAction, "help": "whether the first row holds names"},
    "skip_rows": {"type": int, "metavar": "N", "help": "lines above the table"},
    "skip_footer": {"type": int, "metavar": "N", "help": "rows under the table"},
    "decimal": {"metavar": "MARK", "help": "the decimal mark"},
    "thousands": {"metavar": "MARK", "help": "the thousands separator"},
    "gap_marks": {"action": "append", "metavar": "TEXT", "help": "a cell that means a gap; may be repeated"},
    "sheet": {"help": "a workbook's sheet, by name or by number from 1"},
}


class _Parser(argparse.ArgumentParser):
    """Errors are one line, and a misspelt option or choice gets the nearest name."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        parsed, unknown = super().parse_known_args(args, namespace)
        for word in unknown:
            if word.startswith("--"):
                _refuse("option", word.partition("=")[0], self._option_string_actions)
        return parsed, unknown

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            _refuse(action.dest, value, action.choices)


def _refuse(kind: str, name: str, known: Any) -> NoReturn:
    from .text import did_you_mean

    raise ValueError(f"There is no {kind} {name!r}. {did_you_mean(name, known)}")


def _parser() -> _Parser:
    parser = _Parser(
        prog="threeway", description="Three-way clustering: which rows are sure, and which are not."
    )
    parser.add_argument("--version", action="version", version=f"threeway {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    report = commands.add_parser("report", help="cluster a table and write a report")
    report.set_defaults(call=_report)
    add = report.add_argument
    add(
        "data", nargs="?", default="penguins", metavar="FILE", help="a file or a data set (default: penguins)"
    )
    add("--out", type=Path, metavar="DIR", help="where to write (default: NAME-report)")
    add("--method", choices=METHODS, default="consensus", help="the source of the assignments")
    add("--seed", type=int, default=0)
    add("--known", metavar="COLUMN", help="true classes of a random sample of rows, to certify the core")
    add("--max-error", type=float, default=0.05, metavar="SHARE", help="of a certified core (default: 0.05)")
    add("--confidence", type=float, default=0.9, metavar="SHARE", help="in that promise (default: 0.9)")
    add("--notebook", default="report", metavar="NAME", help=f"one of {', '.join(NOTEBOOKS)}")
    add("-p", "--parameter", nargs=2, action="append", metavar=("NAME", "VALUE"), help="for --notebook")
    _add_table_options(report)

    lessons = commands.add_parser("lessons", help="copy the notebooks out, to open in JupyterLab")
    lessons.set_defaults(call=_lessons)
    lessons.add_argument("folder", type=Path, metavar="DIR")
    lessons.add_argument("--student", action="store_true", help="leave out the solutions")

    compare = commands.add_parser("compare", help="run all the methods on tables, with controls")
    compare.set_defaults(call=_compare)
    add = compare.add_argument
    add("data", nargs="+", metavar="FILE", help="files or data sets")
    add("--out", type=Path, default=Path("comparison"), metavar="DIR", help="(default: comparison)")
    add("--seeds", type=int, default=10, metavar="N", help="runs of each method (default: 10)")
    add("--jobs", type=int, metavar="N", help="runs at a time")
    add("--cache", type=Path, metavar="DIR", help="keep finished runs here, so that a rerun resumes")
    _add_table_options(compare)
    return parser


def _add_table_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("--clusters", type=int, metavar="K", help="(default: one a class, or from the data)")
    command.add_argument(
        "--label", metavar="COLUMN", help="the class column: scored against, never a feature"
    )
    group = command.add_argument_group("to override a guess about the table")
    for name, settings in _TABLE_OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", **settings)


def _table_options(given: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _TABLE_OPTIONS if (value := getattr(given, name)) is not None}


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return text


def _report(given: argparse.Namespace) -> None:
    from .report.analysis import Settings
    from .report.writing import write_report

    names = "data", "label", "seed", "method", "known", "max_error", "confidence"
    settings = Settings(
        n_clusters=given.clusters, options=_table_options(given), **{n: getattr(given, n) for n in names}
    )
    parameters = {name: _literal(value) for name, value in given.parameter or []}
    for path in write_report(settings, given.out, given.notebook, parameters, progress=True):
        print(f"Wrote {path}")


def _lessons(given: argparse.Namespace) -> None:
    from .report.copies import copy_lessons

    for path, written in copy_lessons(given.folder, given.student).items():
        print(f"Wrote {path}" if written else f"Kept {path}, which was already there")


def _compare(given: argparse.Namespace) -> None:
    from .report.comparing import compare_files

    options = _table_options(given)
    result, written = compare_files(
        given.data, given.out, given.label, given.clusters, options, given.seeds, given.jobs, given.cache
    )
    print(result, "", *(f"Wrote {path}" for path in written), sep="\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status: 2 for bad input, 1 for a failed run, 130 if interrupted."""
    # An interrupt leaves papermill's tasks half done, and asyncio would log each with a traceback.
    logging.basicConfig(handlers=[logging.NullHandler()])
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        given = _parser().parse_args(arguments)
        given.call(given)
        return 0
    except KeyboardInterrupt:
        status, message = 130, "Interrupted. Earlier outputs are as they were."
    except (ValueError, OSError) as error:
        status, message = 2, str(error)
    except (RuntimeError, MemoryError) as error:
        status, message = 1, str(error) or "Out of memory."
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
    print("threeway:", *message.splitlines(), file=sys.stderr)
    return status
