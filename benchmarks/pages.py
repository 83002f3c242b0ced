"""Putting measured tables into the pages under docs/."""

import argparse
import re
from pathlib import Path

import pandas as pd

from threeway.comparison.formats import as_text, to_markdown

DOCS = Path(__file__).resolve().parents[1] / "docs"


def parser(description: str) -> argparse.ArgumentParser:
    """A benchmark's command line, which has --write."""
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("--write", action="store_true", help="also rewrite the tables in the docs")
    return options


def publish(page: str, tables: dict[str, pd.DataFrame | str], write: bool) -> None:
    """Print each table as Markdown and, with ``write``, put it between its markers in the page."""
    for name, table in tables.items():
        text = table if isinstance(table, str) else to_markdown(as_text(table))
        print(text, flush=True)
        if write:
            before, opening, _, closing, after = _split(page, name)
            (DOCS / page).write_text(f"{before}{opening}\n{text}{closing}{after}", "utf-8")


def published(page: str, name: str) -> str:
    """The table that the page has now."""
    return _split(page, name)[2].lstrip("\n")


def _split(page: str, name: str) -> list[str]:
    return re.split(f"(<!-- /?{name} -->)", (DOCS / page).read_text("utf-8"))
