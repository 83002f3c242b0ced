"""Print the speed tables as Markdown, checking in the same run that both sides gave equivalent answers.

    THREEWAY_DATA=DATA SKROUGH_PYTHON=PEER/bin/python python benchmarks/speed.py [JOB ...] [--write]

Needs the "bench" extra. DATA holds mushroom.csv and colon.csv; reduct_peer.py says how to make PEER. A job
that lacks one of them is skipped. --write puts the measured rows into docs/performance.md. The exit status
is 1 if any two answers were not equivalent.
"""

import argparse
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import speed_dask
import speed_growth
import speed_pairs

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"
TABLES = {
    "pairs": speed_pairs.JOBS,
    "wide": speed_pairs.WIDE_JOBS,
    "compile": {"compile": speed_pairs.compiling},
    "growth": speed_growth.JOBS,
    "dask": {"dask": speed_dask.measure},
}


def line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def markdown(rows: list[dict[str, str]]) -> list[str]:
    return [line(rows[0]), line("---" for _ in rows[0]), *(line(row.values()) for row in rows)]


def write(table: str, lines: list[str]) -> None:
    """Replace the rows that were measured, known by their first cell, and keep the others."""
    page = PAGE.read_text(encoding="utf-8")
    old = re.search(rf"<!-- {table} -->\n(.*?)<!-- end -->", page, re.DOTALL)
    rows = {row.split("|")[1]: row for row in [*old[1].splitlines(), *lines]}
    PAGE.write_text(
        page[: old.start(1)] + "\n".join(rows.values()) + "\n" + page[old.end(1) :], encoding="utf-8"
    )


def main() -> bool:
    names = [name for jobs in TABLES.values() for name in jobs]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", default=names, help=", ".join(names))
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(names):
        parser.error(f"no job {sorted(unknown)}; the jobs are {', '.join(names)}")
    failed = False
    for table, jobs in TABLES.items():
        rows = []
        for name in filter(options.jobs.__contains__, jobs):
            print(f"{name}…", file=sys.stderr)
            try:
                rows += jobs[name]()
            except speed_pairs.Missing as reason:
                print(f"Skipped {name}: {reason}", file=sys.stderr)
        if rows:
            print(*markdown(rows), "", sep="\n", flush=True)
            failed |= any(row.get("Equivalent", "").startswith("NO") for row in rows)
            if options.write:
                write(table, markdown(rows))
    return failed


if __name__ == "__main__":
    sys.exit(main())
