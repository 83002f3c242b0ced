"""What a comparison found: tidy scores, and the tables, tests and files made from them."""

from dataclasses import dataclass
from html import escape
from itertools import combinations
from pathlib import Path

import pandas as pd

from ..datasets import CAVEATS
from ..regions import Regions
from ..text import did_you_mean, inert
from . import formats, statistics
from .runs import Dataset
from .scores import COUNTS, HEADLINE, SCORES, SUMMARY, direction


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of `compare`. Wherever a method's name is shown, † says that it was given the labels.

    Attributes
    ----------
    scores : DataFrame
        A line for each data set, method and seed.
    regions : dict
        ``regions[dataset, method, seed]`` for each run that did not fail.
    controls : dict
        ``controls[dataset, seed]``: the regions of the k-means control, ranked by margin.
    datasets : dict
        Each data set's numbers ``.Z``, classes ``.y`` and number of clusters ``.k``.
    """

    scores: pd.DataFrame
    regions: dict[tuple[str, str, int], Regions]
    controls: dict[tuple[str, int], Regions]
    datasets: dict[str, Dataset]

    @property
    def names(self) -> dict[str, str]:
        """Each method's name as it is shown."""
        used = self.scores.groupby("method", sort=False)["used_labels"].any()
        return {method: method + formats.USED_LABELS * bool(mark) for method, mark in used.items()}

    def _over_seeds(self, score: str, how: str) -> pd.DataFrame:
        direction(score)
        values = self.scores.groupby(["dataset", "method"])[score].agg(how).unstack()
        return values.reindex(index=list(self.datasets), columns=list(self.names))

    def means(self, score: str = "accuracy") -> pd.DataFrame:
        """Data sets × methods, averaged over the seeds. For computing: the columns carry no †."""
        return self._over_seeds(score, "mean")

    def _merit(self, score: str) -> pd.DataFrame:
        """The means, signed so that higher is better, under the names that are shown."""
        return self.means(score).rename(columns=self.names) * (direction(score) or 1)

    def _cells(self, score: str) -> pd.DataFrame:
        means, spread, count = (self._over_seeds(score, how) for how in ("mean", "std", "count"))
        digits = 1 if score in COUNTS else 3
        cells = means.round(digits).add(0.0).map(f"{{:.{digits}f}}".format)
        cells += spread.map(lambda sd: f" ± {sd:.{digits}f}" if pd.notna(sd) else "")
        seeds = self.scores["seed"].nunique()
        cells += count.map(lambda n: f" ({n} of {seeds} seeds)" if n < seeds else "")
        merit = means.round(digits) * direction(score)
        best = merit.eq(merit.max(axis="columns"), axis="index") & bool(direction(score))
        return cells.mask(best, cells + formats.BEST).mask(means.isna(), "–").rename(columns=self.names)

    def _present(self, scores: tuple[str, ...]) -> list[str]:
        return [score for score in scores if self.scores[score].notna().any()] or list(scores[:1])

    def table(self, *scores: str) -> pd.DataFrame:
        """Mean ± sd over seeds for each data set and method, as text, with * on the best.

        The default scores belong together: accuracy, core accuracy, core share, the control and the gain.
        """
        cells = {score: self._cells(score) for score in scores or self._present(HEADLINE)}
        if len(cells) == 1 and scores:
            return cells[scores[0]].rename_axis(index="dataset", columns=scores[0])
        table = pd.concat(cells, names=["score", "dataset"]).swaplevel()
        return table.loc[list(self.datasets)].rename_axis(columns=None)

    def to_markdown(self, *scores: str) -> str:
        """`table` and `notes` as Markdown, with the best in bold."""
        return formats.to_markdown(self.table(*scores), self.notes())

    def to_latex(self, *scores: str) -> str:
        """`table` and `notes` as LaTeX, with the best in bold. It needs the booktabs package."""
        return formats.to_latex(self.table(*scores), self.notes())

    def summary(self, *scores: str) -> pd.DataFrame:
        """Methods × scores, averaged over seeds and then over data sets.

        A method that lacks a score where others have it gets NaN: its mean would skip its hardest data sets.
        """
        tables = {score: self.means(score).dropna(how="all") for score in scores or self._present(SUMMARY)}
        means = pd.DataFrame({score: table.mean(skipna=False) for score, table in tables.items()})
        return means.rename(index=self.names)

    def wins(self, score: str, method: str, *rivals: str) -> tuple[int, int]:
        """On how many data sets, of how many, ``method`` is strictly better than every rival.

        A rival is another method, or a control of this one such as ``"control_accuracy"`` or
        ``"random_silhouette"``. The default is all other methods.
        """
        means = self.means(score)
        rivals = rivals or tuple(name for name in self.names if name != method)
        for name, known in (method, [*self.names]), *((rival, [*self.names, *SCORES]) for rival in rivals):
            if name not in known:
                raise ValueError(f"There is no method {name!r}. {did_you_mean(name, known)}")
        others = {rival: means[rival] if rival in means else self.means(rival)[method] for rival in rivals}
        lead = pd.DataFrame(others).rsub(means[method], axis="index").dropna() * (direction(score) or 1)
        return int((lead.round(statistics.DIGITS) > 0).all(axis="columns").sum()), len(lead)

    def friedman(self, score: str = "accuracy") -> statistics.Friedman:
        """Friedman's test and the mean ranks, over the data sets that all the methods share."""
        return statistics.friedman(self._merit(score).dropna(axis="columns", how="all").dropna())

    def wilcoxon(self, score: str = "accuracy") -> pd.DataFrame:
        """Holm-corrected Wilcoxon tests over data sets, for each pair of methods."""
        merit = self._merit(score)
        table = statistics.wilcoxon({(a, b): merit[a] - merit[b] for a, b in combinations(merit, 2)})
        return table.rename_axis(["method", "rival"]) if len(table) else table

    def against_control(self) -> pd.DataFrame:
        """Holm-corrected Wilcoxon tests over data sets: each method's core against k-means at equal share."""
        return statistics.wilcoxon(dict(self._merit("gain").items())).rename_axis("method")

    def failures(self) -> pd.DataFrame:
        """Each method that failed on a data set, with the reason and the number of seeds."""
        failed = self.scores[self.scores["failed"]]
        return failed.groupby(["dataset", "method", "reason"], sort=False).size().reset_index(name="seeds")

    def notes(self) -> list[str]:
        """What a reader of any table must know: labels used, leaking data sets and failures."""
        notes = ["† Fitted with the class labels: see unseen_accuracy."] * bool(
            self.scores["used_labels"].any()
        )
        notes += [CAVEATS[stem] for name in self.datasets if (stem := name.removesuffix(".csv")) in CAVEATS]
        return notes + [f"{f.method} failed on {f.dataset}: {f.reason}" for f in self.failures().itertuples()]

    def _caption(self) -> list[str]:
        lines = [f"Means over {len(self.datasets)} data set(s) and {self.scores['seed'].nunique()} seed(s)."]
        if self.controls:
            lines.append("control_accuracy is k-means cut to the same core share; gain is the lead over it.")
        if unlabelled := [name for name, data in self.datasets.items() if data.y is None]:
            lines.append(f"No classes, and so no accuracy, for: {', '.join(unlabelled)}.")
        if self.summary().isna().any(axis=None):
            lines.append("A dash: the method has no such score on some data set. The reason column says why.")
        if (test := self.friedman()).p_value >= 0:
            lines.append(
                f"Friedman test on accuracy over {test.n_datasets} data sets: p = {test.p_value:.2g}."
            )
        return lines + self.notes()

    def __repr__(self) -> str:
        return "\n".join([formats.as_text(self.summary()).to_string(index_names=False), "", *self._caption()])

    def _repr_html_(self) -> str:
        page = (
            formats.as_text(self.summary()).to_html() + f"<p>{'<br>'.join(map(escape, self._caption()))}</p>"
        )
        return f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'

    def save(self, folder: str | Path) -> list[Path]:
        """Write ``scores.csv``, and the tables and tests as ``tables.md`` and ``tables.tex``."""
        tables = {
            "Summary": (formats.as_text(self.summary()), self._caption()),
            "Mean ± sd over seeds": (self.table(*self._present(tuple(SCORES))), self.notes()),
        }
        if self.controls:
            tables["Cores against k-means at equal share"] = formats.as_text(self.against_control()), []
        if self.controls and len(self.names) > 1:
            tables["Accuracy, pair by pair"] = formats.as_text(self.wilcoxon()), []
        texts = {
            # The byte-order mark is how Excel knows UTF-8.
            "scores.csv": "\ufeff" + inert(self.scores).to_csv(index=False, lineterminator="\n"),
            "tables.md": "\n".join(f"## {name}\n\n{formats.to_markdown(*t)}" for name, t in tables.items()),
            "tables.tex": "\n".join(f"% {name}\n{formats.to_latex(*t)}" for name, t in tables.items()),
        }
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            partial = Path(folder, f".{name}.part")
            partial.write_text(text, encoding="utf-8")
            partial.replace(Path(folder, name))
        return [Path(folder, name) for name in texts]
