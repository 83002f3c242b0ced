"""Every notebook through papermill: as committed, and as a student's copy with other parameters."""

import re

import nbformat
import pytest

from threeway.report.copies import student_copy
from threeway.report.execution import execute, read_notebook
from threeway.report.page import render

from .refresh_notebooks import FOLDER, figures

NAMES = sorted(path.stem for path in FOLDER.glob("*.ipynb"))
QUICK = {"seed": 1, "datasets": ["iris"], "n_seeds": 1}
UNLABELLED = {"data": "penguins", "options": {"ignore": ["species"]}, "n_clusters": 4}
OTHER_PARAMETERS = {
    "01_rough_sets": {"costs": [0, 1, 10, 10, 1, 0], "radius": 0.2, "seed": 3},
    "02_set_features": QUICK | UNLABELLED | {"threshold": 0.7},
    "03_voting": QUICK | UNLABELLED | {"n_runs": 12, "alpha": 0.75, "init": "k-means++"},
    "04_granular_ball_mixture": QUICK | UNLABELLED | {"purity": 0.9, "alpha": 0.9, "beta": 0.1},
    "05_comparison": {"datasets": ["iris", "wine", "zoo"], "n_seeds": 1, "consensus_runs": 4},
    "06_trusting_the_fringe": QUICK | UNLABELLED | {"n_runs": 4, "n_draws": 5, "max_error": 0.1},
    "report": {"data": "house_votes", "method": "voting", "known": "class", "max_error": 0.1, "seed": 1},
}


def shown(cell):
    """What a reader sees of a cell's outputs: its text, and how many figures."""
    if "varies" in cell.metadata.get("tags", []):
        return None
    outputs = [out for out in cell.get("outputs", []) if "image/png" not in out.get("data", {})]
    return "".join(out.get("text") or "".join(sorted(out.data.values())) for out in outputs), len(
        figures(cell)
    )


def warnings(notebook):
    return [
        out.text for cell in notebook.cells for out in cell.get("outputs", []) if out.get("name") == "stderr"
    ]


@pytest.mark.parametrize("name", NAMES)
def test_committed_outputs_are_those_of_a_fresh_run(name):
    committed, fresh = read_notebook(FOLDER / f"{name}.ipynb"), execute(FOLDER / f"{name}.ipynb")
    assert warnings(fresh) == []
    assert any(figures(cell) for cell in committed.cells)
    for old, new in zip(committed.cells, fresh.cells, strict=True):
        assert shown(old) == shown(new), f"Stale; run make notebooks ARGS={name}. The cell:\n{old.source}"


@pytest.mark.parametrize("name", NAMES)
def test_student_copy_runs_with_other_parameters(name):
    student = student_copy(read_notebook(FOLDER / f"{name}.ipynb"))
    fresh = execute(nbformat.from_dict(student), OTHER_PARAMETERS[name])
    assert warnings(fresh) == []
    cells = [cell for cell in fresh.cells if "injected-parameters" not in cell.metadata.get("tags", [])]
    assert list(map(shown, cells)) != list(map(shown, student.cells))


@pytest.mark.parametrize("name", NAMES)
def test_maths_survives_the_page(name):
    page = render(read_notebook(FOLDER / f"{name}.ipynb"), name, show_code=False)
    prose = re.sub(r"<(pre|style)\b.*?</\1>", "", page, flags=re.DOTALL)
    assert re.findall(r".{0,40}(?:\\[a-zA-Z]+|\$|<mi>&</mi>).{0,40}", prose) == []


def test_an_unknown_parameter_is_refused():
    with pytest.raises(ValueError, match="Did you mean 'seed'"):
        execute(FOLDER / "report.ipynb", {"sede": 1})
