"""The role that each kind of column gets."""

import numpy as np
import pandas as pd
import pytest

from threeway.tables import TableEncoder, require_columns

N = 60
rng = np.random.default_rng(0)
NOISE = rng.normal(size=N)
ROWS = np.arange(N)
UNIQUE = rng.choice(5000, N, replace=False)
DAYS = pd.date_range("2021-01-01", periods=N)


def role(name, values, **parameters):
    frame = pd.DataFrame({name: values, "noise": NOISE[: len(values)]})
    return TableEncoder(**parameters).fit(frame).roles_.loc[name, "role"]


def repeat(*values):
    return [values[i % len(values)] for i in ROWS]


COLUMNS = {
    "measurement": [
        ("income", UNIQUE),
        ("income", np.sort(UNIQUE)),
        ("income", UNIQUE + 1_000_000),
        ("x1", UNIQUE * 1000),
        ("age", ROWS + 18),
        ("depth", ROWS / 2),
        ("humid", UNIQUE),
        ("body mass index", rng.integers(18, 40, N)),
        ("cell number", UNIQUE),
        ("years", rng.integers(0, 40, N)),
        ("rating", repeat(1, 2, 3, 4, 5)),
        ("mass", [*map(str, UNIQUE[2:]), "broken", "see note"]),
        ("lead", [*NOISE[:45], *["<LOD"] * 15]),
        ("count", pd.array([*UNIQUE[1:], None], dtype="Int64")),
        ("wait", pd.to_timedelta(UNIQUE, unit="s")),
    ],
    "category": [
        ("mixed", ["x", 1, "y", None]),
        ("doors", repeat("2", "3", "4", "5more")),
        ("flag", repeat(0, 1)),
        ("flag", repeat(True, False)),
        ("ticked", repeat("x", None, None)),
        ("grade", pd.Categorical(repeat(1, 2, 3))),
        ("region code", repeat(10, 20, 30)),
        ("month", repeat("01", "02", "03")),
        ("answer", repeat("I agree with this statement", "I do not agree at all")),
        ("tags", repeat([1], [1, 2])),
    ],
    "identifier": [
        ("name", [f"p{i}" for i in ROWS]),
        ("bird", [f"N{i % 40}" for i in ROWS]),
        ("n", ROWS + 1),
        ("n", rng.permutation(N)),
        ("n", np.delete(np.arange(N + 5), [3, 9, 20, 21, 40])),
        ("Unnamed: 0", UNIQUE),
        ("PatientID", UNIQUE),
        ("patientid", UNIQUE + 1_000_000),
        ("customer_id", UNIQUE[ROWS // 2]),
        ("编号", UNIQUE),
        ("Sample", ROWS + 101),
        ("index", ROWS % 10 + 1),
        ("within", ROWS % 30 + 1),
        ("tag", [f"{i:05}" for i in UNIQUE]),
        ("x1", UNIQUE + 1_000_000),
    ],
    "constant": [("c", repeat(3.5)), ("c", repeat("a")), ("c", repeat(np.nan)), ("c", repeat(None, " "))],
    "date": [
        ("when", DAYS),
        ("when", DAYS.date),
        ("when", DAYS.tz_localize("UTC")),
        *[("when", DAYS.strftime(form)) for form in ("%d/%m/%Y", "%d.%m.%y %H:%M", "%b %d, %Y", "%d-%b-%y")],
        ("when", [f"2021年{day.month}月{day.day}日" for day in DAYS]),
        ("year", repeat(2007, 2008, 2009)),
        ("visit_date", DAYS.strftime("%Y%m%d").astype(int)),
    ],
    "free text": [
        ("story", [f"The bird left nest {i} early" for i in ROWS]),
        ("story", [f"这只鸟在第{i}天离开了巢穴" for i in ROWS]),
        ("Comments", repeat("ok", "late", None)),
    ],
    "label": [(name, repeat("a", "b")) for name in ("class", "Label", "TARGET", "类别")],
}


@pytest.mark.parametrize(
    ("expected", "name", "values"),
    [pytest.param(kind, *column, id=f"{kind}-{column[0]}") for kind in COLUMNS for column in COLUMNS[kind]],
)
def test_guessed_role(expected, name, values):
    assert role(name, values) == expected


def test_parameters_override_the_guess():
    assert role("n", ROWS, numeric=["n"]) == "measurement"
    assert role("code", repeat(1, 2, 3), categorical="code") == "category"
    assert role("mass", UNIQUE, ignore=["mass"]) == "ignored"
    assert role("kind", repeat("a", "b"), label="kind", categorical=["kind"]) == "label"
    assert role("class", repeat("a", "b"), ignore=None) == "label"


@pytest.mark.parametrize("parameters", [{"label": "Mas"}, {"ignore": ["mas"]}, {"categorical": ["MASS"]}])
def test_a_misspelt_column_gets_the_nearest_name(parameters):
    with pytest.raises(ValueError, match="Did you mean 'mass'"):
        role("mass", UNIQUE, **parameters)


def test_a_name_like_no_other_gets_the_choices():
    with pytest.raises(ValueError, match="Choose from 'a', 'b'"):
        require_columns(["weight"], ["a", "b"])
