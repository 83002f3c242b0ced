"""Print the speed tables as Markdown, checking in the same run that both sides gave equivalent answers.

    THREEWAY_DATA=DATA SKROUGH_PYTHON=PEER/bin/python python benchmarks/speed.py [JOB ...] [--write]

Needs the "bench" extra. DATA holds mushroom.csv and colon.csv; reduct_peer.py says how to make PEER. A job
that lacks one of them is skipped. --write puts the measured rows into docs/performance.md. The exit status
is 1 if any two answers were not equivalent.
"""

import sys
from collections.abc import Iterable

import speed_dask
import speed_growth
import speed_pairs
from pages import parser, publish, published

PAGE = "performance.md"
TABLES = {
    "pairs": speed_pairs.JOBS,
    "wide": speed_pairs.WIDE_JOBS,
    "compile": {"compile": speed_pairs.compiling},
    "growth": speed_growth.JOBS,
    "report": {"grow-report": speed_growth.report},
    "dask": {"dask": speed_dask.measure},
}


def line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def markdown(rows: list[dict[str, str]]) -> list[str]:
    return [line(rows[0]), line("---" for _ in rows[0]), *(line(row.values()) for row in rows)]


def merged(table: str, lines: list[str]) -> str:
    """The page's table with the measured rows, known by their first cell, in place of the old ones."""
    rows = {row.split("|")[1]: row for row in [*published(PAGE, table).splitlines(), *lines]}
    return "\n".join(rows.values()) + "\n"


def main() -> bool:
    names = [name for jobs in TABLES.values() for name in jobs]
    command = parser(__doc__)
    command.add_argument("jobs", nargs="*", metavar="JOB", default=names, help=", ".join(names))
    options = command.parse_args()
    if unknown := set(options.jobs) - set(names):
        command.error(f"no job {sorted(unknown)}; the jobs are {', '.join(names)}")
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
            text = merged(table, markdown(rows)) if options.write else "\n".join([*markdown(rows), ""])
            publish(PAGE, {table: text}, options.write)
            failed |= any(row.get("Equivalent", "").startswith("NO") for row in rows)
    return failed


if __name__ == "__main__":
    sys.exit(main())
