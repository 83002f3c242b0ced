"""Tables, measures, approximations and rules."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import threeway as tw
from tests import oracles_rough as oracle
from threeway import rough
from threeway.rough import DecisionTable, example_table
from threeway.rough.partition import partition


@given(oracle.tables(), st.data())
def test_measures_follow_their_definitions(table, data):
    names = data.draw(st.sampled_from(oracle.subsets(table.attributes)))
    classes = rough.indiscernibility_classes(table, names)
    assert sum(map(len, classes)) == len(table)
    assert set(map(frozenset, classes)) == set(map(frozenset, oracle.granules(table, names).values()))
    assert set(rough.positive_region(table, names)) == oracle.positive(table, names)
    assert rough.dependency(table, names) == len(oracle.positive(table, names)) / len(table)
    assert rough.conditional_entropy(table, names) == pytest.approx(oracle.conditional_entropy(table, names))
    for name in table.attributes:
        gained = oracle.positive(table, {*names, name}) - oracle.positive(table, set(names) - {name})
        assert rough.significance(table, name, names) == len(gained) / len(table)


@given(oracle.tables(), st.data())
def test_approximations_follow_their_definitions(table, data):
    concept = data.draw(st.sets(st.sampled_from(list(table.frame.index))))
    granules = oracle.granules(table, table.attributes)
    found = rough.approximate(table, concept)
    lower = {x for x, same in granules.items() if same <= concept}
    upper = {x for x, same in granules.items() if same & concept}
    assert (set(found.lower), set(found.upper)) == (lower, upper)
    assert (set(found.boundary), set(found.negative)) == (upper - lower, set(granules) - upper)
    assert found.roughness == pytest.approx(1 - len(lower) / len(upper) if upper else 0)
    loose = rough.approximate(table, concept, alpha=1 - 1 / 3, beta=1 - 2 / 3)
    assert set(loose.lower) == {x for x, same in granules.items() if 3 * len(same & concept) >= 2 * len(same)}
    assert set(loose.upper) == {x for x, same in granules.items() if 3 * len(same & concept) > len(same)}


@pytest.mark.parametrize("radius", [0, 1, 2.5, 100])
def test_neighbourhoods_agree_with_all_pairs(radius):
    rng = np.random.default_rng(0)
    points, inside = rng.integers(12, size=(60, 2)), rng.random(60) < 0.5
    near = np.linalg.norm(points[:, None] - points, axis=2) <= radius
    frame = pd.DataFrame(points / 10).assign(d=inside)
    found = rough.approximate_by_neighbourhood(frame, "d", True, radius / 10)
    np.testing.assert_allclose(found.membership, (near & inside).sum(axis=1) / near.sum(axis=1))
    assert rough.approximate_by_neighbourhood(frame, "d", [], radius).upper == []


def test_a_concept_is_a_decision_or_names_or_a_mask():
    table = example_table()
    mask = table.frame["walk"] == "yes"
    for concept in "yes", {3, 2, 1}, mask, mask[::-1], mask.to_numpy():
        assert rough.approximate(table, concept).upper == [1, 2, 3, 4]


def test_every_kind_of_gap_is_one_value_and_no_row_is_lost():
    frame = pd.DataFrame({"a": [None, np.nan, pd.NA, "x", 1], "d": ["p", "p", "p", "q", None]})
    table = DecisionTable(frame, "d")
    assert rough.indiscernibility_classes(table) == [[0, 1, 2], [3], [4]]
    rules = rough.induce_rules(table)
    assert [str(rules[0]), str(rules[2])] == ["IF a is missing THEN d = p", "IF a = 1 THEN d is missing"]
    assert rules.classify(pd.DataFrame({"a": [np.nan]}), "p")["action"].tolist() == ["accept"]


def test_many_columns_do_not_overflow_the_partition_key():
    columns = [np.array([0, 1, 0]), *[np.array([0, 0, 1])] * 70]
    assert partition(columns, 3).tolist() == [0, 1, 2]


def test_later_edits_to_the_frame_do_not_reach_the_table():
    frame = example_table().frame
    table = DecisionTable(frame, "walk")
    frame.loc[4, "walk"] = "yes"
    assert rough.approximate(table, "yes").lower == [1, 2]


@pytest.mark.parametrize(
    "noise",
    [np.linspace(0, 1, 100), np.arange(100), np.arange(100) % 30 * 7, [f"id{i % 98}" for i in range(100)]],
)
def test_continuous_columns_and_identifiers_are_refused_by_name_unless_declared(noise):
    frame = pd.DataFrame({"code": np.arange(100) % 40, "noise": noise, "d": np.arange(100) % 2})
    with pytest.raises(ValueError, match=r"Columns? \[?'noise'"):
        DecisionTable(frame, "d")
    assert rough.dependency(DecisionTable(frame.astype({"noise": "category"}), "d"), "noise") == 1


def test_bad_input_is_named():
    table = example_table()
    frame, numbers = table.frame, pd.DataFrame({"x": [1, None], "d": [0, 1]})
    for message, call in {
        "No column is named 'run'": lambda: DecisionTable(frame, "run"),
        "at least one row": lambda: DecisionTable(frame[:0], "walk"),
        "Two columns are named 'sky'": lambda: DecisionTable(frame[["sky", "sky", "walk"]], "walk"),
        "Two rows are named 1": lambda: rough.positive_region(DecisionTable(frame.loc[[1, 1]], "walk")),
        "'walk' is not a condition": lambda: rough.dependency(table, ["sky", "walk"]),
        "No row has walk = 'Yes'": lambda: rough.approximate(table, "Yes"),
        "No row is named 0": lambda: rough.approximate(table, [0, 1]),
        "one bool for each of 6": lambda: rough.approximate(table, [True]),
        "beta < alpha": lambda: rough.approximate(table, "yes", alpha=0.3, beta=0.6),
        "'sky' does not hold numbers": lambda: rough.approximate_by_neighbourhood(frame, "walk", "yes", 1),
        "'x'. have gaps": lambda: rough.approximate_by_neighbourhood(numbers, "d", 0, 1),
        "radius": lambda: rough.approximate_by_neighbourhood(numbers, "d", 0, -1),
        "No column is named 'wind'": lambda: rough.induce_rules(table).classify(frame[["sky"]]),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


@given(oracle.tables())
def test_rules_are_minimal_covers_with_true_figures(table):
    rows, rules = oracle.records(table), rough.induce_rules(table)

    def matched(conditions):
        wanted = {name: "gap" if pd.isna(value) else value for name, value in conditions.items()}
        return {x for x, row in rows.items() if wanted.items() <= row.items()}

    for value in table.frame["d"].unique():
        concept, found = {x for x in rows if rows[x]["d"] == value}, rough.approximate(table, value)
        covers = {"certain": [], "possible": []}
        for rule in (rule for rule in rules if rule.value == value):
            target, hits = (
                set(found.lower if rule.kind == "certain" else found.upper),
                matched(rule.conditions),
            )
            assert hits <= target
            for name in rule.conditions:
                assert not matched({a: v for a, v in rule.conditions.items() if a != name}) <= target
            right = len(hits & concept)
            assert (rule.support, rule.confidence, rule.coverage) == (
                right,
                right / len(hits),
                right / len(concept),
            )
            covers[rule.kind].append(hits)
        assert set().union(*covers["certain"]) == set(found.lower)
        assert set().union(*covers["certain"], *covers["possible"]) == set(found.upper)
        for cover in covers.values():
            assert not any(hits <= set().union(*cover[:i], *cover[i + 1 :]) for i, hits in enumerate(cover))
        actions = rules.classify(table.frame, value)["action"]
        assert actions.index[actions == "accept"].tolist() == found.lower
        assert (actions[found.boundary] == "defer").all()


def test_new_rows_are_deferred_when_rules_clash_or_none_matches():
    frame = pd.DataFrame({"a": list("pppq"), "b": list("xxxy"), "d": list("AAAB")})
    frame.loc[4] = ["q", "z", "C"]
    rules = rough.induce_rules(DecisionTable(frame, "d"))
    new = pd.DataFrame({"b": list("xyw"), "a": list("ppr")}, index=["known", "clash", "unseen"])
    verdicts = rules.classify(new)
    assert verdicts["action"].to_dict() == {"known": "accept", "clash": "defer", "unseen": "defer"}
    assert verdicts["concept"].isna().tolist() == [False, False, True]
    assert rules.classify(new, "B", alpha=0.75, beta=0.25)["action"].tolist() == ["reject", "reject", "defer"]
    assert rules.to_frame()["support"].tolist() == [3, 1, 1]


def test_rules_on_intervals_place_unseen_wines():
    X, y = tw.load_dataset("wine")
    cutter = rough.MDLDiscretizer().fit(X[::2], y[::2])
    rules = rough.induce_rules(DecisionTable(cutter.intervals(X[::2]).assign(d=y), "d"))
    accepted = rules.classify(cutter.intervals(X[1::2])).query("action == 'accept'")
    assert all(f" {sign} " in repr(rules) and f"= {sign}" not in repr(rules) for sign in "<≥")
    assert len(accepted) > 60
    assert (accepted["concept"] == y[accepted.index]).mean() > 0.9


def test_no_rows_by_rows_memory():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(3, size=(50_000, 7)), columns=list("abcefgh"))
    frame["d"] = (frame["a"] + frame["b"]) % 3
    table = DecisionTable(frame, "d")
    rough.all_reducts(example_table()), rough.find_reduct(example_table())  # compile outside the trace
    tracemalloc.start()
    assert rough.all_reducts(table) == [rough.core_attributes(table)] == [["a", "b"]]
    assert rough.approximate(table, 0).accuracy == 1
    assert len(rough.induce_rules(table, ["a", "b"])) == 9
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
