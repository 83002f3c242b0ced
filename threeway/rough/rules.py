"""Decision rules (决策规则) by Grzymala-Busse's LEM2, and three-way decisions from them."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from .approximations import concept_rows, three_ways
from .table import Attributes, DecisionTable, check_columns, rows_with

_INTERVAL = r"[\[(]\S+, \S+[\])]"


def condition_text(name: Hashable, value: Any) -> str:
    """``sky = sun``, ``sky is missing`` or, for a discretizer's bins, ``size < 5`` and ``size in [5, 8)``."""
    if pd.isna(value) is True:
        return f"{name} is missing"
    if re.fullmatch(r"[<≥] \S+", str(value)):
        return f"{name} {value}"
    return f"{name} {'in' if re.fullmatch(_INTERVAL, str(value)) else '='} {value}"


@dataclass(frozen=True)
class Rule:
    """IF all ``conditions`` hold THEN ``decision = value``. With M the rows it matches and X those of
    that value: support (支持度) |M ∩ X|, confidence (置信度) |M ∩ X| / |M|, coverage (覆盖度) |M ∩ X| / |X|.

    >>> from threeway.rough import example_table
    >>> rule = induce_rules(example_table())[0]
    >>> rule.conditions, rule.value, rule.kind, rule.support, rule.confidence, round(rule.coverage, 2)
    ({'sky': 'sun'}, 'yes', 'certain', 2, 1.0, 0.67)
    """

    conditions: dict
    decision: Hashable
    value: Any
    support: int
    confidence: float
    coverage: float
    class_counts: tuple[int, ...] = field(repr=False)

    @property
    def kind(self) -> str:
        """``certain`` (确定规则) if no row of the table contradicts it, otherwise ``possible`` (可能规则)."""
        return "certain" if self.confidence == 1 else "possible"

    def __str__(self) -> str:
        premise = " AND ".join(condition_text(*item) for item in self.conditions.items()) or "anything"
        hedge = "" if self.kind == "certain" else "possibly "
        return f"IF {premise} THEN {hedge}{condition_text(self.decision, self.value)}"


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet:
    """The rules of a table, certain ones first. It iterates, indexes and prints like a list of `Rule`."""

    rules: tuple[Rule, ...]
    decisions: pd.Series

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    def __getitem__(self, number: int) -> Rule:
        return self.rules[number]

    def __repr__(self) -> str:
        return "\n".join(map(str, self))

    def to_frame(self) -> pd.DataFrame:
        """One line a rule, under the number by which `classify` cites it."""
        columns = ["rule", "kind", "support", "confidence", "coverage"]
        lines = [[str(rule), *(getattr(rule, name) for name in columns[1:])] for rule in self]
        return pd.DataFrame(lines, columns=columns)

    def classify(
        self, frame: pd.DataFrame, concept: Hashable = None, *, alpha: float = 1, beta: float = 0
    ) -> pd.DataFrame:
        """For each row, accept the concept if P ≥ α, reject it if P ≤ β, and otherwise defer (三支决策).

        P (ours) is the concept's share of the table's rows under the certain rules that match, counted
        rule by rule; if none does, under the possible rules that match. With no match, the row is deferred.
        ``concept`` is a value of the decision. The default is each row's likeliest one.

        >>> from threeway.rough import example_table
        >>> X = pd.DataFrame({"sky": ["sun", "rain", "rain", None], "wind": ["gale", "gale", "calm", None]})
        >>> induce_rules(example_table()).classify(X, "yes").round(2)
          concept  action  probability               reason
        0     yes  accept         1.00       certain rule 0
        1     yes  reject         0.00       certain rule 1
        2     yes   defer         0.43  possible rules 2, 3
        3     yes   defer          NaN      no rule matches
        """
        check_columns(frame, {name for rule in self for name in rule.conditions})
        votes, cited = self._votes(frame)
        total = votes.sum(axis=1)
        if concept is None:
            asked = votes.argmax(axis=1)
        else:
            asked = np.full(len(frame), concept_rows(self.decisions, concept).argmax())
        probability = votes[np.arange(len(frame)), asked] / np.where(total > 0, total, np.nan)
        reasons = [
            f"{self[numbers[0]].kind} rule{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
            if numbers
            else "no rule matches"
            for numbers in cited
        ]
        columns = {
            "concept": self.decisions.iloc[asked].where((total > 0) | (concept is not None)).array,
            "action": three_ways(probability, alpha, beta, ("accept", "defer", "reject")),
            "probability": probability,
            "reason": reasons,
        }
        return pd.DataFrame(columns, index=frame.index)

    def _votes(self, frame: pd.DataFrame) -> tuple[np.ndarray, list[list[int]]]:
        holds = cache(lambda name, value: rows_with(frame[name], value))
        votes, settled = np.zeros((len(frame), len(self.decisions))), np.zeros(len(frame), dtype=bool)
        cited: list[list[int]] = [[] for _ in range(len(frame))]
        for number, rule in enumerate(self):
            matches = np.ones(len(frame), dtype=bool) if rule.kind == "certain" else ~settled
            for name, value in rule.conditions.items():
                matches &= holds(name, value)
            settled |= matches & (rule.kind == "certain")
            votes[matches] += rule.class_counts
            for row in np.flatnonzero(matches):
                cited[row].append(number)
        return votes, cited


def induce_rules(table: DecisionTable, attributes: Attributes = None) -> RuleSet:
    """Cover each decision's lower approximation with certain rules, and its upper one with possible rules.

    A rule T for a target set has ∅ ≠ [T] ⊆ target, where [T] are the rows that meet all its conditions.
    No condition can be dropped, and no rule of a cover. A rule for an upper approximation that nothing
    contradicts is left out, since the certain rules cover its rows.

    >>> from threeway.rough import example_table
    >>> induce_rules(example_table())
    IF sky = sun THEN walk = yes
    IF sky = rain AND wind = gale THEN walk = no
    IF wind = calm THEN possibly walk = yes
    IF sky = rain THEN possibly walk = no
    """
    names, blocks, positive = table.select(attributes), table.blocks(attributes), table.positive(attributes)
    codes, offsets = table.matrix(names)
    pairs = np.asfortranarray(codes + offsets[:-1])
    values = {name: table.values[name].tolist() for name in [*names, table.decision]}
    sizes = np.bincount(table.classes)

    def rules_for(code: int, target: np.ndarray) -> Iterator[Rule]:
        for columns, rows in _lem2(pairs, target):
            conditions = {names[j]: values[names[j]][codes[rows[0], j]] for j in sorted(columns)}
            counts = np.bincount(table.classes[rows], minlength=len(sizes)).tolist()
            support, value = counts[code], values[table.decision][code]
            confidence, coverage = support / len(rows), support / int(sizes[code])
            yield Rule(conditions, table.decision, value, support, confidence, coverage, tuple(counts))

    certain: list[Rule] = []
    possible: list[Rule] = []
    for code in range(len(sizes)):
        inside = table.classes == code
        lower, upper = inside & positive, np.isin(blocks, blocks[inside])
        certain += rules_for(code, lower)
        if (lower != upper).any():
            possible += [rule for rule in rules_for(code, upper) if rule.kind == "possible"]
    return RuleSet((*certain, *possible), pd.Series(table.values[table.decision], name=table.decision))


def _lem2(pairs: np.ndarray, target: np.ndarray) -> Iterator[tuple[list[int], np.ndarray]]:
    """Cover a union of granules. Yield each rule's columns and rows; ``pairs`` numbers attribute–values."""
    sizes, times_covered, cover = np.bincount(pairs.ravel()), np.zeros(len(pairs), dtype=int), []
    while len(goal := np.flatnonzero(target & (times_covered == 0))):
        conditions: dict[int, np.ndarray] = {}
        matches = np.ones(len(pairs), dtype=bool)
        while (matches & ~target).any():
            # The pair that holds in most goal rows; of equals, the rarest in the table, then the first.
            hits = np.bincount(pairs[goal].ravel(), minlength=len(sizes))
            hits[pairs[goal[0], list(conditions)]] = 0
            best = np.argmin(np.where(hits == hits.max(), sizes, np.inf))
            column = int(np.searchsorted(pairs[0], best, side="right")) - 1  # the first row has all codes 0
            conditions[column] = pairs[:, column] == best
            matches &= conditions[column]
            goal = goal[matches[goal]]
        for column in list(conditions):  # drop needless conditions
            wider = np.logical_and.reduce([mask for j, mask in conditions.items() if j != column])
            if not (wider & ~target).any():
                matches = wider
                del conditions[column]
        times_covered += matches
        cover.append((list(conditions), np.flatnonzero(matches)))
    for columns, rows in cover:  # drop needless rules
        if times_covered[rows].min() > 1:
            times_covered[rows] -= 1
        else:
            yield columns, rows
