"""Time and peak memory from 100,000 to 1,000,000 rows, each fit in a new process. speed.py runs these."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from speed_pairs import Row, blobs

import threeway as tw
from threeway.rough.balls import GranularBalls

# The estimator, whether it gets the labels, and whether the targets apply.
METHODS = {
    "voting": (tw.VotingKMeans(8, random_state=0), False, True),
    "mixture": (tw.ThreeWayGaussianMixture(8, max_iter=20, tol=0, random_state=0), False, True),
    "consensus": (tw.ThreeWayConsensus(8, random_state=0), False, True),
    "balls": (GranularBalls(random_state=0), True, False),
    "ball-reduct": (tw.GranularBallReduct(random_state=0), True, False),
    "scan": (tw.SetFeatureClustering(8), False, False),
}


def fit_once(name: str, folder: str) -> tuple[float, int, float]:
    """Seconds, iterations, and peak resident memory above the imports as a multiple of the input."""
    model, supervised, _ = METHODS[name]
    X, y = blobs(300)
    model.fit(X, y if supervised else None)
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.003):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    X, y = np.load(Path(folder, "X.npy")), np.load(Path(folder, "y.npy")) if supervised else None
    start = time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - start
    done.set()
    return seconds, getattr(model, "n_iter_", 1), (max(sizes) - sizes[0]) / X.nbytes


def measure(name: str) -> Iterator[Row]:
    fits = []
    for n in 100_000, 1_000_000:
        with tempfile.TemporaryDirectory() as folder:
            for stem, array in zip("Xy", blobs(n), strict=True):
                np.save(Path(folder, stem), array)
            fits.append(json.loads(subprocess.check_output([sys.executable, __file__, name, folder])))
    (small, few, small_peak), (large, many, large_peak) = fits
    model, _, has_target = METHODS[name]
    growth = (large / many) / (small / few)
    met = growth <= 12 and max(small_peak, large_peak) <= 4
    yield {
        "Method": f"`{type(model).__name__}`",
        "100,000 rows, s": f"{small:.2f}",
        "1,000,000 rows, s": f"{large:.2f}",
        "Iterations": f"{few} and {many}" if few > 1 else "",
        "Growth per iteration": f"{growth:.1f}×",
        "Peak memory ÷ input": f"{small_peak:.1f} and {large_peak:.1f}",
        "Target": f"12× and 4, {'met' if met else '**missed**'}" if has_target else "none",
    }


def report_once(n_rows: int, folder: Path) -> tuple[float, float]:
    """Seconds and peak gigabytes of ``threeway report`` on a mixed table of 20 columns."""
    X, y = blobs(n_rows)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(np.column_stack([X, rng.lognormal(size=n_rows)]).round(4)).add_prefix("m")
    table = table.mask(rng.random(table.shape) < 0.01)
    table = table.assign(site=np.array(list("ABCD"))[y % 4], shift=rng.choice(["day", "night"], n_rows))
    table.rename_axis("id").to_csv(folder / "table.csv")
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "threeway", "report", "table.csv"], cwd=folder, stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
        time.sleep(0.02)
    assert len(pd.read_csv(folder / "table-report" / "assignments.csv", low_memory=False)) == n_rows
    return time.perf_counter() - start, peak / 1e9


def report() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        _, (small, _), (large, peak) = (report_once(n, Path(folder)) for n in (300, 10_000, 100_000))
    yield {
        "Job": "`threeway report`",
        "10,000 rows, s": f"{small:.1f}",
        "100,000 rows, s": f"{large:.1f}",
        "Growth": f"{large / small:.1f}×",
        "Peak memory, GB": f"{peak:.2f}",
        "Target": f"10× and 2 GB, {'met' if large <= 10 * small and peak < 2 else '**missed**'}",
    }


JOBS = {f"grow-{name}": partial(measure, name) for name in METHODS}

if __name__ == "__main__":
    print(json.dumps(fit_once(*sys.argv[1:])))
