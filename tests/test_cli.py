"""The command, with a real kernel where one is needed."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest

import threeway as tw
from threeway import cli, study, tables
from threeway.report import writing
from threeway.report.execution import execute

OUTPUTS = ["assignments.csv", "report.html", "report.ipynb"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tw.load_dataset("iris")[0].to_csv("iris.csv", index=False)
    return tmp_path


@pytest.fixture
def earlier(folder):
    """A folder that holds an earlier report, and a check that it still does."""
    Path("out").mkdir()
    for name in OUTPUTS:
        Path("out", name).write_text("earlier")
    return lambda: (
        {path.name: path.read_text() for path in Path("out").iterdir()} == dict.fromkeys(OUTPUTS, "earlier")
    )


def test_report_takes_paths_literally_and_ignores_an_installed_kernel(folder, monkeypatch):
    kernel = folder / "jupyter" / "kernels" / "python3"
    kernel.mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["false"], "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(folder / "jupyter"))
    source, out = Path("iris.csv").rename('my {花} "it\'s" $x.csv'), Path("{out} 报告")
    assert cli.main(["report", str(source), "--out", str(out)]) == 0

    assert sorted(path.name for path in out.iterdir()) == OUTPUTS
    page = (out / "report.html").read_text("utf-8")
    assert not re.search(r"<script|<link|(src|href)=\"(?!data:)|url\(", page)
    assert page.count("<img") >= 4
    assert "import threeway" not in page
    assert str(folder) not in page
    result = pd.read_csv(out / "assignments.csv")
    pd.testing.assert_frame_equal(result.iloc[:, :4], pd.read_csv(source))
    assert result["cluster"].value_counts().sort_index().is_monotonic_decreasing
    nbformat.validate(nbformat.read(out / "report.ipynb", 4))


def test_a_papers_notebook_runs_on_the_users_table(earlier):
    Path("out/assignments.xlsx").write_text("of an earlier workbook")
    quick = ["-p", "datasets", "['iris']", "-p", "n_seeds", "1"]
    assert (
        cli.main(["report", "iris.csv", "--notebook", "voting", "--clusters", "3", "--out", "out", *quick])
        == 0
    )
    assert sorted(path.name for path in Path("out").iterdir()) == OUTPUTS
    page = Path("out/report.html").read_text("utf-8")
    assert "<math" in page
    assert "<details><summary>Code" in page
    assert pd.read_csv("out/assignments.csv")["cluster"].nunique() == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("reprot", "Did you mean 'report'"),
        ("report --clustres 3", "Did you mean '--clusters'"),
        ("report --method votign", "Did you mean 'voting'"),
        ("report pengiuns", "Did you mean 'penguins'"),
        ("report iris.csv --label petal_widht", "Did you mean 'petal_width'"),
        ("report iris.csv --ignore petal_widht", "Did you mean 'petal_width'"),
        ("report iris.csv --known petal_widht", "Did you mean 'petal_width'"),
        ("report --notebook 03_votign", "Did you mean '03_voting'"),
        ("report --notebook 03 -p n_seed 3", "Did you mean 'n_seeds'"),
        ("report --notebook 03 --known species", "belong to the report"),
        ("report -p out elsewhere", "option of its own"),
        ("report missing.csv", "no file missing.csv"),
        ("report .", "is a folder"),
        ("report --clusters 0", "at least 1"),
        ("report --clusters many", "invalid int"),
        ("report iris.csv --clusters 500", "149 distinct rows"),
        ("report --seed -1", "seed"),
        ("report --max-error 5", "max_error"),
        ("report --out iris.csv", "is a file"),
        ("lessons iris.csv", "iris.csv"),
        ("compare iris.csv missing.csv", "no file missing.csv"),
    ],
)
def test_bad_input_gets_one_line_before_any_kernel(arguments, cause, capsys, monkeypatch, folder):
    monkeypatch.setattr(writing, "execute", lambda *_, **__: pytest.fail("a kernel was started"))
    assert cli.main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert [path.name for path in folder.iterdir()] == ["iris.csv"]


def test_the_input_is_never_overwritten(capsys):
    before = Path("iris.csv").rename("assignments.csv").read_bytes()
    assert cli.main(["report", "assignments.csv", "--out", "."]) == 2
    assert "overwrite the input" in capsys.readouterr().err
    assert Path("assignments.csv").read_bytes() == before


def test_a_failing_notebook_leaves_the_earlier_report(earlier, capsys, monkeypatch):
    def fail_late(notebook, parameters, **options):
        source = "open('assignments.csv', 'w').write('half'); raise KeyError('late')"
        return execute(
            nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)], metadata=notebook.metadata),
            cwd=options["cwd"],
        )

    monkeypatch.setattr(writing, "execute", fail_late)
    assert cli.main(["report", "iris.csv", "--out", "out"]) == 1
    assert capsys.readouterr().err == "threeway: The notebook stopped at cell 1. KeyError: 'late'\n"
    assert earlier()


def test_a_locked_output_leaves_the_earlier_report(earlier, monkeypatch):
    Path("new").mkdir()
    for name in OUTPUTS:
        Path("new", name).write_text("new")
    move = Path.replace

    def locked(source, target):
        if source == Path("new/report.html"):
            raise PermissionError("in use")
        return move(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(PermissionError):
        writing._move_in(Path("new"), Path("out"))
    assert earlier()


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_the_earlier_report_and_no_kernel(earlier, stop):
    command = [sys.executable, "-m", "threeway", "report", "landsat", "--out", "out"]
    process = psutil.Popen(command, stderr=subprocess.PIPE, text=True)
    kernels = []
    while not kernels or kernels[0].cpu_times().user < (0.05 if stop == signal.SIGINT else 2):
        assert process.poll() is None
        time.sleep(0.05)
        kernels = process.children()
    process.send_signal(stop)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert errors.splitlines()[-1].startswith("threeway: Interrupted")
    assert not psutil.wait_procs(kernels, timeout=10)[1]
    assert earlier()


def test_lessons_overwrite_nothing(capsys):
    Path("mine").mkdir()
    Path("mine/03_voting.ipynb").write_text("my answers")
    assert cli.main(["lessons", "mine"]) == 0
    assert Path("mine/03_voting.ipynb").read_text() == "my answers"
    assert capsys.readouterr().out.count("Kept") == 1
    assert len(list(Path("mine").iterdir())) == 7


def test_student_copies_keep_the_tasks_and_lose_the_solutions():
    cli.main(["lessons", "teacher"])
    cli.main(["lessons", "student", "--student"])
    teacher, student = (Path(name, "03_voting.ipynb").read_text("utf-8") for name in ("teacher", "student"))
    assert '"solution"' in teacher
    assert '"solution"' not in student
    assert student.count("# Your answer") == teacher.count("# Your answer") >= 3


def test_compare_prints_and_saves_its_tables(capsys):
    assert cli.main(["compare", "wine", "iris.csv", "--seeds", "1", "--clusters", "4"]) == 0
    assert "core_accuracy" in capsys.readouterr().out
    scores = pd.read_csv("comparison/scores.csv")
    assert set(scores["dataset"]) == {"wine", "iris"}
    assert not scores["failed"].any()
    assert set(scores.query("method == 'Voting'")["n_clusters"]) == {4}


def test_every_reading_and_encoding_option_has_a_flag():
    assert set(cli._TABLE_OPTIONS) == {*tables.READ_OPTIONS, *study.ENCODE_OPTIONS}
