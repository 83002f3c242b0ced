"""Rough sets straight from the definitions, and random tables to try them on."""

from collections import Counter
from itertools import combinations
from math import log2

import pandas as pd
from hypothesis import strategies as st

from threeway.rough import DecisionTable


@st.composite
def tables(draw):
    """Small tables, often inconsistent, with gaps and up to three decisions."""
    names = list("abce")[: draw(st.integers(0, 4))]
    cell = st.sampled_from(["p", "q", None][: draw(st.integers(2, 3))])
    n_rows = draw(st.integers(1, 14))
    row = st.tuples(*[cell] * len(names), st.integers(0, 2))
    rows = draw(st.lists(row, min_size=n_rows, max_size=n_rows))
    return DecisionTable(pd.DataFrame(rows, [f"r{i}" for i in range(n_rows)], [*names, "d"]), "d")


def records(table):
    return table.frame.astype(object).fillna("gap").to_dict("index")


def subsets(names):
    return [list(subset) for size in range(len(names) + 1) for subset in combinations(names, size)]


def granules(table, attributes):
    rows = records(table)
    return {x: {y for y in rows if all(rows[x][a] == rows[y][a] for a in attributes)} for x in rows}


def positive(table, attributes):
    decision = table.frame[table.decision].to_dict()
    return {x for x, same in granules(table, attributes).items() if len({decision[y] for y in same}) == 1}


def minimal(sets):
    return [one for one in sets if not any(set(other) < set(one) for other in sets)]


def reducts(table):
    goal = positive(table, table.attributes)
    return minimal([names for names in subsets(table.attributes) if positive(table, names) == goal])


def entropy(values):
    values = list(values)
    return -sum(n / len(values) * log2(n / len(values)) for n in Counter(values).values())


def conditional_entropy(table, attributes):
    decision = table.frame[table.decision].to_dict()
    return sum(entropy(decision[y] for y in same) for same in granules(table, attributes).values()) / len(
        table
    )


def mdl_cuts(pairs):
    """Fayyad and Irani's recursion on (value, class) pairs."""
    values = sorted({value for value, _ in pairs})
    options = []
    for low, high in zip(values, values[1:], strict=False):
        sides = [c for v, c in pairs if v <= low], [c for v, c in pairs if v > low]
        options.append(
            (round(sum(len(s) * entropy(s) for s in sides) / len(pairs), 10), (low + high) / 2, sides)
        )
    if not options:
        return []
    left, cut, sides = min(options)
    classes = [c for _, c in pairs]
    delta = log2(3 ** len(set(classes)) - 2) - len(set(classes)) * entropy(classes)
    delta += sum(len(set(side)) * entropy(side) for side in sides)
    if entropy(classes) - left <= (log2(len(pairs) - 1) + delta) / len(pairs):
        return []
    return [*mdl_cuts([p for p in pairs if p[0] < cut]), cut, *mdl_cuts([p for p in pairs if p[0] > cut])]
