"""The one experiment loop."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

from .. import metrics
from ..progress import progress
from ..validation import check_count
from . import cache as disk
from .methods import Method
from .result import Comparison
from .runs import Dataset, Run, run
from .scores import SCORES

# A run is named by data set, method and seed. The control's method is None, which no user's name can be.
Key = tuple[Any, Any, int]


def compare(
    methods: Mapping[str, Any],
    datasets: Mapping[str, tuple[Any, Any] | Dataset],
    n_seeds: int = 10,
    *,
    n_clusters: int | Mapping[str, int] | None = None,
    n_jobs: int | None = None,
    cache: str | Path | None = None,
) -> Comparison:
    """Run every method on every data set with the seeds 0, 1, …, and score each run beside its controls.

    A method that fails on a data set gets NaN and a reason there, and the rest go on.

    Parameters
    ----------
    methods : dict by name
        Our estimators, scikit-learn clusterers and pipelines, or your own class or function. A function takes
        X, and ``n_clusters``, ``random_state`` and ``y`` if it names them; it returns labels, memberships or
        `Regions`. Labels go only to methods that can use them, and those are marked. See also `Method`.
    datasets : dict by name, of (X, y)
        Numbers without gaps are clustered as given; any other table goes through `TableEncoder`.
        ``y`` may be None, or have gaps.
    n_seeds : int
    n_clusters : int or dict by data set, optional
        The default is the number of classes. With no labels either, each method keeps its own.
    n_jobs : int, optional
        As in joblib, whose active backend is used.
    cache : folder, optional
        Finished runs are kept here, so an interrupted comparison resumes.

    Examples
    --------
    >>> import threeway as tw
    >>> from sklearn.cluster import AgglomerativeClustering
    >>> methods = {"Ward": AgglomerativeClustering(), "Rough": tw.RoughKMeans()}
    >>> result = compare(methods, {"iris": tw.load_dataset("iris")}, n_seeds=1)
    >>> result.scores[["method", "accuracy", "core_accuracy", "core_share", "control_accuracy"]].round(2)
      method  accuracy  core_accuracy  core_share  control_accuracy
    0   Ward      0.89           0.89        1.00              0.89
    1  Rough      0.89           0.95        0.87              0.95
    """
    seeds = range(check_count(n_seeds, "n_seeds"))
    for name, given in ("methods", methods), ("datasets", datasets):
        if not isinstance(given, Mapping) or not given or not all(isinstance(key, str) for key in given):
            raise ValueError(f"{name} must be a dict with at least one entry, and text for its keys.")
    wrapped = {name: _check_method(name, method) for name, method in methods.items()}
    prepared = {name: _check_dataset(name, pair, n_clusters) for name, pair in datasets.items()}
    keys: list[Key] = list(product(prepared, wrapped, seeds))
    controls = [(name, None, seed) for name, seed in product(prepared, seeds) if prepared[name].y is not None]
    runs = _run_all(controls + keys, {**wrapped, None: None}, prepared, n_jobs, cache)

    lines = [_line(key, runs, prepared[key[0]]) for key in keys]
    columns = ["dataset", "method", "seed", *SCORES, "used_labels", "failed", "reason"]
    scores = pd.DataFrame(lines, columns=columns).astype(dict.fromkeys(SCORES, float))
    regions = {key: found for key in keys if (found := runs[key].regions) is not None}
    control_regions = {key[::2]: found for key in controls if (found := runs[key].regions) is not None}
    return Comparison(scores, regions, control_regions, prepared)


def _check_method(name: str, method: Any) -> Method:
    method = method if isinstance(method, Method) else Method(method)
    if not any(hasattr(method.method, verb) for verb in ("fit", "fit_predict", "__call__")):
        raise ValueError(f"Method {name!r} is neither an estimator nor a function: {method.method!r}.")
    return method


def _check_dataset(name: str, pair: Any, n_clusters: Any) -> Dataset:
    if isinstance(pair, Dataset):
        return pair
    try:
        return Dataset.prepare(pair, n_clusters.get(name) if isinstance(n_clusters, Mapping) else n_clusters)
    except ValueError as error:
        raise ValueError(f"Data set {name!r}: {error}") from None


def _named_run(key: Key, method: Method | None, data: Dataset) -> tuple[Key, Run]:
    return key, run(method, data, key[2])


def _run_all(
    keys: list[Key], methods: Mapping[Any, Any], datasets: dict[str, Dataset], n_jobs: int | None, cache: Any
) -> dict[Key, Run]:
    """Only this process touches the cache, so workers on other machines need no shared disk."""
    paths = _cache_paths(keys, methods, datasets, cache)
    runs = {key: found for key, path in paths.items() if (found := disk.load(path, datasets[key[0]]))}
    jobs = [delayed(_named_run)(key, methods[key[1]], datasets[key[0]]) for key in keys if key not in runs]
    finished = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(jobs)
    try:
        for key, outcome in progress(finished, "Comparing", len(jobs)):
            runs[key] = outcome
            if key in paths and outcome.regions is not None:  # a failure may not come again: do not keep it
                disk.store(paths[key], outcome)
    finally:
        # A method that keeps a counter or a memo changes its own key by running.
        for key, path in _cache_paths(list(runs), methods, datasets, cache).items():
            if key in paths and paths[key].exists() and not path.exists():
                disk.store(path, runs[key])
    return runs


def _cache_paths(
    keys: list[Key], methods: Mapping[Any, Any], datasets: dict[str, Dataset], cache: Any
) -> dict[Key, Path]:
    if cache is None:
        return {}
    Path(cache).mkdir(parents=True, exist_ok=True)
    folders = {name: disk.method_key(method) for name, method in methods.items()}
    stems = {name: disk.dataset_key(data) for name, data in datasets.items()}
    return {
        (dataset, method, seed): Path(cache, folder, f"{stems[dataset]}-{seed}.npz")
        for dataset, method, seed in keys
        if (folder := folders[method])
    }


def _line(key: Key, runs: dict[Key, Run], data: Dataset) -> dict[str, Any]:
    dataset, method, seed = key
    outcome, control = runs[key], runs.get((dataset, None, seed))
    line = {"dataset": dataset, "method": method, "seed": seed, "used_labels": False} | outcome.scores
    reasons = outcome.reasons
    if outcome.regions is not None and control is not None:
        if control.regions is None:
            reasons = [*reasons, f"k-means control: {control.reasons[0]}"]
        else:
            cut = control.regions.with_core_share(outcome.regions.core_share)
            line["control_accuracy"] = float(metrics.core_accuracy(cut, data.y))
            line["gain"] = line["core_accuracy"] - line["control_accuracy"]
    return line | {"failed": outcome.regions is None, "reason": "; ".join(reasons)}
