"""Every input row with its cluster, as files that a spreadsheet opens safely."""

from pathlib import Path

import pandas as pd

from ..text import inert
from .analysis import Analysis

ADDED = ("cluster", "region", "membership", "also_in", "reason")


def renamed_inputs(columns: pd.Index) -> dict[str, str]:
    """New names for the input's columns that ours would collide with."""
    renamed = {}
    for name in columns.intersection(ADDED):
        renamed[name] = f"input_{name}"
        while renamed[name] in columns:
            renamed[name] = f"input_{renamed[name]}"
    return renamed


def assignments(analysis: Analysis) -> pd.DataFrame:
    """The input's cells as typed, then our five columns."""
    own = analysis.study.table.as_typed
    added = analysis.regions.to_frame().round({"membership": 4}).assign(reason=analysis.reasons)
    return pd.concat([own.rename(columns=renamed_inputs(own.columns)), added], axis="columns")


def write_assignments(analysis: Analysis, folder: str | Path) -> None:
    """Write ``assignments.csv`` and, if the input was a workbook, ``assignments.xlsx``."""
    csv, workbook = Path(folder, "assignments.csv"), Path(folder, "assignments.xlsx")
    refuse_to_overwrite(analysis.study.path, [csv, workbook])
    table = assignments(analysis)
    # Excel takes a CSV file for UTF-8 only if it starts with a byte order mark.
    inert(table).to_csv(csv, index=False, encoding="utf-8-sig")
    if analysis.study.table.is_workbook:
        as_text = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
        table.to_excel(workbook, index=False, engine="xlsxwriter", engine_kwargs=as_text, freeze_panes=(1, 0))


def refuse_to_overwrite(source: Path, outputs: list[Path]) -> None:
    """Stop if an output is the input, under any name."""
    for output in outputs:
        if output.exists() and output.samefile(source):
            raise ValueError(f"Writing {output} would overwrite the input. Choose another folder with --out.")
