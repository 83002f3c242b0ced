"""``threeway report``: check the input, run a notebook, and put its outputs in place whole."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat

from .._root import ROOT
from ..datasets import BUNDLED
from ..study import Study
from ..text import did_you_mean
from .analysis import Settings
from .assignments import refuse_to_overwrite
from .choices import NOTEBOOKS
from .execution import check_parameters, execute, read_notebook
from .page import render

# The page goes last: once it is there, so is the rest.
OUTPUTS = ("assignments.csv", "assignments.xlsx", "report.ipynb", "report.html")
_TABLE_SETTINGS = ("data", "label", "n_clusters", "seed", "options")
_WRITE_ASSIGNMENTS = """\
from threeway.report.analysis import Settings, analyse
from threeway.report.assignments import write_assignments

write_assignments(analyse(Settings(data, label, n_clusters, seed, options, method={method!r})), ".")
print("assignments.csv comes from this notebook's method at its defaults, fitted without any label.")"""


def write_report(
    settings: Settings,
    out: Path | None = None,
    notebook: str = "report",
    parameters: Mapping[str, Any] | None = None,
    progress: bool = False,
) -> list[Path]:
    """Run ``notebook`` on the table and return the files written. A run that fails changes nothing.

    ``out`` defaults to a folder named after the table, and ``parameters`` are the notebook's own.
    """
    notebook = _full_name(notebook)
    template = read_notebook(ROOT / "notebooks" / f"{notebook}.ipynb")
    check_parameters(template, parameters or {})
    _check_settings_apply(notebook, settings, parameters or {})
    study = settings.load()
    out = out or Path(f"{study.path.stem}-report")
    refuse_to_overwrite(study.path, [out / name for name in OUTPUTS])
    for path in [out, *out.parents]:
        if path.is_file():
            raise ValueError(f"{path} is a file, so the report cannot go into it. Name a folder with --out.")

    values = asdict(_for_any_folder(settings, study))
    if notebook == "report":
        values["out"] = "."
    else:
        values = {name: values[name] for name in _TABLE_SETTINGS}
        template.cells.append(
            nbformat.v4.new_code_cell(_WRITE_ASSIGNMENTS.format(method=NOTEBOOKS[notebook]))
        )
    title = f"{study.name}: {'three-way clusters' if notebook == 'report' else notebook}"
    del study  # the kernel reads its own copy

    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".unfinished-", dir=out) as folder:
        staged = Path(folder).resolve()
        executed = execute(template, values | dict(parameters or {}), cwd=staged, progress=progress)
        (staged / "report.html").write_text(render(executed, title, show_code=notebook != "report"), "utf-8")
        nbformat.write(executed, staged / "report.ipynb")
        return _move_in(staged, out)


def _full_name(notebook: str) -> str:
    """A notebook may be named by any part of its name that is its alone, such as 03 or voting."""
    matches = [name for name in NOTEBOOKS if notebook.removesuffix(".ipynb") in name]
    if len(matches) != 1:
        raise ValueError(f"No notebook {notebook!r} runs on a table. {did_you_mean(notebook, NOTEBOOKS)}")
    return matches[0]


def _check_settings_apply(notebook: str, settings: Settings, given: Mapping[str, Any]) -> None:
    for name in given:
        if notebook == "report" or name in _TABLE_SETTINGS:
            raise ValueError(f"The parameter {name!r} has an option of its own; see threeway report --help.")
    if notebook != "report" and (settings.known is not None or settings.method != Settings.method):
        raise ValueError(f"--method and --known belong to the report; {notebook} has its own method.")


def _for_any_folder(settings: Settings, study: Study) -> Settings:
    """The kernel runs in another folder, where a relative path means nothing."""
    if study.name in BUNDLED and not Path(settings.data).is_file():
        return settings
    is_dataset = study.name != study.path.name
    return replace(
        settings, data=str(study.path.absolute()), label=study.label if is_dataset else settings.label
    )


def _move_in(staged: Path, out: Path) -> list[Path]:
    """Swap the new files for the old, and swap back if one cannot move, as when Excel has it open."""
    had_report = (out / "report.html").exists()
    old = [name for name in OUTPUTS if (out / name).is_file() and (had_report or (staged / name).exists())]
    new = [name for name in OUTPUTS if (staged / name).exists()]
    moves = [(out / name, staged / f"old-{name}") for name in old] + [
        (staged / name, out / name) for name in new
    ]
    with ExitStack() as undo:
        for source, target in moves:
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()
    return [out / name for name in reversed(new)]
