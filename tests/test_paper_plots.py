"""The pictures of the 2007 and 2019 papers."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import threeway as tw
from threeway import plots
from threeway.cluster.voting import vote_steps
from threeway.plots import style

RUNS = pd.DataFrame(map(list, ["rrrsss", "ssrrrr", "sssrrr"]), columns=["$a_$", "b", "c", "d", "e", "核"])


@pytest.fixture(scope="module")
def iris():
    X, y = tw.load_dataset("iris")
    model = tw.SetFeatureClustering(3)
    return X, y, model, list(model.steps(X, y))


def test_boxes_are_the_class_ranges_in_the_columns_with_most_cuts():
    X = pd.DataFrame({"a": 0, "$x_$": [1, 3, 6, 7, np.nan], "b": [5, 9, 0, 1, 2]})
    ax = plots.set_features.boxes(X, ["_p", "_p", "q", "q", "q"], {"a": [], "b": [3], "$x_$": [2, 4]})
    ax.figure.canvas.draw()
    assert [box.get_bbox().bounds for box in ax.patches] == [(1, 5, 2, 4), (6, 0, 1, 1)]
    assert [line.get_xdata()[0] for line in ax.lines[:2]] + [ax.lines[2].get_ydata()[0]] == [2, 4, 3]
    assert len(ax.get_legend().get_texts()) == 2


def test_one_column_without_classes_is_drawn_against_the_row():
    ax = plots.set_features.boxes(pd.DataFrame({"a": [1, 5]}), None, {"a": [3]})
    assert (ax.get_ylabel(), len(ax.patches), len(ax.lines)) == ("row", 0, 1)


def test_entropy_marks_the_cuts_that_stay(iris):
    *_, model, steps = iris
    path, kept, dropped = plots.set_features.entropy(steps).lines
    assert path.get_ydata()[-1] == 0
    assert len(kept.get_xdata()) == sum(map(len, model.cuts_.values()))
    assert len(kept.get_xdata()) + len(dropped.get_xdata()) == len(path.get_xdata())


def test_decided_and_undecided_rows_add_up_and_merges_end_at_k(iris):
    decided, undecided = plots.set_features.undecided(iris[-1]).containers
    assert set(decided.datavalues + undecided.datavalues) == {150}
    assert plots.set_features.merges(iris[-1]).patches[-1].get_center()[0] == 3


def test_the_scan_and_its_shared_values():
    table = pd.DataFrame({"$a_$": list("xyxy"), "b": ["p", None, "q", None]}, index=list("klmn"))
    *_, record = tw.SetFeatureClustering(threshold=0.5).steps(table)
    opens, joins = plots.set_features.scan(record).collections
    assert (opens.get_offsets().tolist(), joins.get_offsets().tolist()) == ([[2, 0]], [[3, 0.5], [4, 1]])
    ax = plots.set_features.shared_values(table, record)
    ax.figure.canvas.draw()
    assert ax.collections[0].get_array().tolist() == [[0, -1], [0, -1], [1, 1], [1, 1]]
    assert [name.get_text() for name in ax.get_yticklabels()] == list("kmln")


def test_matching_gives_undisputed_rows_one_colour():
    for steps, undisputed in ((), 0), (list(vote_steps(RUNS)), 5):
        ax = plots.voting.signatures(RUNS, steps)
        ax.figure.canvas.draw()
        assert (np.ptp(ax.collections[0].get_array(), axis=0) == 0).sum() == undisputed


def test_chosen_signatures_have_their_clusters_colours():
    bars = plots.voting.frequencies(RUNS, vote_steps(RUNS)).patches
    assert [bar.get_height() for bar in bars] == [3, 2, 1]
    assert [to_hex(bar.get_facecolor()).upper() in style.PALETTE for bar in bars] == [True, True, False]


def test_votes_start_with_the_least_sure_row_and_its_best_cluster():
    ax = plots.voting.votes(tw.vote(RUNS))
    assert ax.get_xticklabels()[0].get_text() == "c"
    parts = [(bars[0].get_y(), bars[0].get_height()) for bars in ax.containers]
    np.testing.assert_allclose(sorted(parts), [(0, 2 / 3), (2 / 3, 1 / 3)])
