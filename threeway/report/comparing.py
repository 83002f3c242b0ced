"""``threeway compare``: all the methods on users' files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..comparison import Comparison, compare, default_methods
from ..comparison.runs import Dataset
from ..study import load_study
from .assignments import refuse_to_overwrite


def compare_files(
    files: Sequence[str],
    out: Path,
    label: str | None,
    n_clusters: int | None,
    options: Mapping[str, Any],
    n_seeds: int,
    n_jobs: int | None,
    cache: Path | None,
) -> tuple[Comparison, list[Path]]:
    """Read every file before any run starts, compare the methods, and save the tables."""
    studies = {file: load_study(file, label, n_clusters, options) for file in files}
    for study in studies.values():
        refuse_to_overwrite(study.path, [out / name for name in ("scores.csv", "tables.md", "tables.tex")])
    out.mkdir(parents=True, exist_ok=True)
    if len({study.path.stem for study in studies.values()}) == len(studies):
        studies = {study.path.stem: study for study in studies.values()}
    datasets = {name: Dataset.of_study(study, study.n_clusters) for name, study in studies.items()}
    result = compare(default_methods(), datasets, n_seeds, n_jobs=n_jobs, cache=cache)
    return result, result.save(out)
