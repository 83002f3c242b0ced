"""Time find_reduct beside scikit-rough's greedy reduct, on 1,000,000 rows and 30 attributes.

scikit-rough needs scikit-learn 1.5, so it gets an environment of its own:

    python -m venv PEER && PEER/bin/pip install scikit-rough "scikit-learn==1.5.*"
    SKROUGH_PYTHON=PEER/bin/python python benchmarks/reduct_peer.py

Each side starts from the same raw integers, factorises them, grows a set greedily and prunes it.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

N_ROWS, N_ATTRIBUTES, N_VALUES = 1_000_000, 30, 4


def make_rows() -> np.ndarray:
    """Random attributes, then a decision that eight of them fix; 1% of the decisions are redrawn."""
    rng = np.random.default_rng(0)
    X = rng.integers(N_VALUES, size=(N_ROWS, N_ATTRIBUTES))
    y = np.digitize(X[:, rng.choice(N_ATTRIBUTES, 8, replace=False)].sum(axis=1), [11, 14])
    y = np.where(rng.random(N_ROWS) < 0.01, rng.integers(3, size=N_ROWS), y)
    return np.asfortranarray(np.column_stack([X, y]))  # both sides read column by column


def ours(rows: np.ndarray) -> list[int]:
    from threeway.rough import DecisionTable, find_reduct

    return find_reduct(DecisionTable(pd.DataFrame(rows, copy=False), N_ATTRIBUTES))


def peer(rows: np.ndarray) -> list[int]:
    from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic
    from skrough.disorder_measures import entropy

    (reduct,) = get_approx_reduct_greedy_heuristic(rows[:, :-1], rows[:, -1], entropy, epsilon=0.0, seed=0)
    return [int(attribute) for attribute in reduct.attrs]


def timed(find: Callable[[np.ndarray], list[int]], rows: np.ndarray) -> tuple[float, list[int]]:
    find(rows[:1000])  # both sides compile on first use
    start = time.perf_counter()
    reduct = find(rows)
    return time.perf_counter() - start, reduct


def rows_decided(rows: np.ndarray, attributes: list[int]) -> int:
    """The size of the positive region, by neither side's code."""
    decisions = pd.DataFrame(rows).groupby(attributes, sort=False)[N_ATTRIBUTES]
    return int((decisions.transform("min") == decisions.transform("max")).sum())


def measure() -> tuple[float, float, bool]:
    """Our seconds, scikit-rough's seconds, and whether both results keep the positive region."""
    if not (python := os.environ.get("SKROUGH_PYTHON")):
        raise RuntimeError("Set SKROUGH_PYTHON to a Python that has scikit-rough and scikit-learn 1.5.")
    rows = make_rows()
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "rows.npy"), rows)
        output = subprocess.run([python, __file__, path], check=True, stdout=subprocess.PIPE).stdout
    peer_seconds, peer_reduct = json.loads(output)
    our_seconds, our_reduct = timed(ours, rows)
    sizes = {rows_decided(rows, kept) for kept in (our_reduct, peer_reduct, list(range(N_ATTRIBUTES)))}
    return our_seconds, peer_seconds, len(sizes) == 1


if __name__ == "__main__":
    if sys.argv[1:]:  # the peer's process
        print(json.dumps(timed(peer, np.load(sys.argv[1]))))
    else:
        ours_took, peer_took, equivalent = measure()
        print(f"find_reduct {ours_took:.1f} s, scikit-rough {peer_took:.1f} s: {peer_took / ours_took:.1f}×")
        print(f"Both keep the positive region: {equivalent}")
        sys.exit(not equivalent)
