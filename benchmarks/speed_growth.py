"""Time and peak memory from 100,000 to 1,000,000 rows, each fit in a new process. speed.py runs these."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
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


JOBS = {f"grow-{name}": partial(measure, name) for name in METHODS}

if __name__ == "__main__":
    print(json.dumps(fit_once(*sys.argv[1:])))
