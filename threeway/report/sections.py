"""The report's sections, as the notebook calls them. Their words are in ``sections.html.j2``."""

import hashlib
import platform
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import HTML, display

from .. import metrics, plots
from ..certification import sample_to_check
from ..datasets import CAVEATS
from .analysis import FAR, GAPS, Analysis
from .assignments import renamed_inputs
from .choices import METHODS
from .command import command_line
from .profiles import Profiles, as_words
from .rivals import CONTROL, SideBySide

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL, REVIEW_ROWS = 40, 14, 160, 25
_LIBRARIES = ("threeway-clustering", "numpy", "pandas", "scipy", "scikit-learn", "numba")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "–" if np.isnan(value) else f"{value:.3f}"
    text = "" if value is None else f"{value:,}" if isinstance(value, int | np.integer) else str(value)
    return text[:LONGEST_CELL] + "…" * (len(text) > LONGEST_CELL)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
)
_TEMPLATES.filters |= {
    "cell": _cell,
    "as_words": as_words,
    "percent": lambda share: f"{share:.1%}".replace(".0%", "%"),
    "of": lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
}
_TEMPLATES.globals |= {
    "MOST_ROWS": MOST_ROWS,
    "MOST_COLUMNS": MOST_COLUMNS,
    "SILHOUETTE_ROWS": metrics.SILHOUETTE_ROWS,
}


class Sections:
    """Each method shows one section of the report on an `Analysis`."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.study, self.regions = analysis, analysis.study, analysis.regions
        rows, study = analysis.ordinary, analysis.study
        self.profiles = Profiles(
            study.features[rows], study.Z[rows], study.encoder.sources_, self.regions.labels[rows]
        )

    @cached_property
    def rivals(self) -> SideBySide:
        return SideBySide(self.analysis)

    def _say(self, macro: str, **values: Any) -> None:
        shared = vars(self) | {"settings": self.analysis.settings}
        shared["method"] = METHODS[self.analysis.settings.method].title
        words = getattr(_TEMPLATES.get_template("sections.html.j2").make_module(shared), macro)(**values)
        # Jupyter would otherwise read the text between two dollar signs as maths.
        display(HTML(f'<div class="tex2jax_ignore mathjax_ignore">{words.strip()}</div>'))

    def answer(self) -> None:
        """How many clusters, how many rows are sure, and whether there is any structure."""
        sizes = self.regions.sizes().query("rows > 0")
        clusters = sizes[["rows", "core"]].assign(
            **{
                "to review": sizes["rows"] - sizes["core"],
                "what sets it apart": sizes.index.map(self.profiles.in_words),
            }
        )
        reasons = self.analysis.reasons
        self._say("answer", clusters=clusters, reasons=reasons[reasons != ""].value_counts())

    def data(self) -> None:
        """The table as read, the reader's guesses, and each column's role."""
        roles, known = self.study.encoder.roles_.copy(), self.analysis.settings.known
        if known is not None:
            roles.loc[known, ["role", "treatment"]] = (
                "known classes",
                "left out: used only to certify the core",
            )
        counts = roles["role"].value_counts()
        if len(roles) > MOST_ROWS:  # what was left out must not be what is cut
            roles = roles.sort_values(
                "role", key=lambda role: role.isin(["measurement", "category"]), kind="stable"
            )
        guesses = self.study.table.guesses.set_index("what")
        guesses["option"] = [f"--{name.replace('_', '-')}" if name else "" for name in guesses["option"]]
        head, renamed = (
            self._as_typed(np.arange(len(self.regions))[:5]),
            renamed_inputs(self.study.table.frame.columns),
        )
        self._say("data", head=head, guesses=guesses, roles=roles, counts=counts, renamed=renamed)

    def number_of_clusters(self) -> None:
        """Where k came from, and the runners-up if the data chose it."""
        evidence = self.analysis.k_evidence
        ranked = None if evidence is None else evidence.sort_values("score", ascending=False, kind="stable")
        self._say("number_of_clusters", ranked=ranked)
        if evidence is not None and len(evidence) > 1:
            plots.report.k_scores(evidence, self.regions.n_clusters)
            plt.show()

    def picture(self) -> None:
        """The regions in two dimensions."""
        plots.regions(self.study.Z, self.regions, ax=plots.panels(1, size=(7.5, 5))[0])
        plt.show()

    def cluster_profiles(self) -> None:
        """Each cluster in the table's own units."""
        self._say("profiles_table")
        plots.report.profiles(self.profiles.shifts)
        plt.show()

    def rows_to_review(self) -> None:
        """The fringe, worst first, with reasons."""
        reasons, rows = self.analysis.reasons, self.analysis.to_review[:REVIEW_ROWS]
        cells = self._as_typed(rows)[self._telling_columns()[: MOST_COLUMNS - 4]]
        findings = {
            "reason": reasons.to_numpy()[rows],
            "detail": [self._detail(row) for row in rows],
            "cluster": self.regions.labels[rows],
            "membership": self.regions.membership[rows].max(axis=1),
        }
        cells = cells.rename(columns=renamed_inputs(self.study.table.frame.columns))
        table = pd.concat([pd.DataFrame(findings, cells.index), cells], axis="columns")
        self._say("rows_to_review", rows=table, total=len(self.analysis.to_review), found=set(reasons))

    def _detail(self, row: int) -> str:
        reason, encoder = self.analysis.reasons.iloc[row], self.study.encoder
        if reason == GAPS:
            values = self.study.features.iloc[row]
            return f"{values.isna().sum()} of {len(values)} values missing"
        if reason == FAR:
            peers = self.study.Z[self.analysis.ordinary & (self.regions.labels == self.regions.labels[row])]
            name = encoder.sources_[(self.study.Z.iloc[row] - peers.median().fillna(0.5)).abs().idxmax()]
            return f"{name} is {self.study.table.as_typed[name].iloc[row]}"
        membership = self.regions.membership[row]
        others = [j for j in np.argsort(-membership, kind="stable") if j != self.regions.labels[row]]
        return f"next: cluster {others[0]} ({membership[others[0]]:.2f})" if others else ""

    def _telling_columns(self) -> list[str]:
        """What identifies a row, then what separates the clusters."""
        roles = self.study.encoder.roles_["role"]
        return [
            *roles.index[roles == "identifier"][:2],
            *roles.index[roles == "label"],
            *self.profiles.separation.index,
        ]

    def _as_typed(self, rows: np.ndarray) -> pd.DataFrame:
        cells = self.study.table.as_typed.iloc[rows].astype("str").fillna("")
        return cells.set_axis(pd.Index(rows + 1, name="row").astype(str))

    def certificate(self) -> None:
        """The certified core, or else a random sample to check."""
        settings = self.analysis.settings
        if self.analysis.certificate is None:
            sample = sample_to_check(
                len(self.regions), settings.max_error, settings.confidence, settings.seed
            )
            self._say("sample_to_check", rows=sample + 1)
            return
        tests = self.analysis.certificate.tests.query("level > 0").set_index("rows").astype({"passed": str})
        self._say("certificate", tests=tests.rename_axis("core rows").tail(6))

    def side_by_side(self) -> None:
        """The three papers' methods beside the report's own."""
        self._say("side_by_side", rivals=self.rivals)
        results = self.rivals.regions
        panels = plots.panels(len(results), columns=2, size=(4.4, 3.4), sharex=True, sharey=True)
        for ax, (title, regions) in zip(panels, results.items(), strict=True):
            plots.regions(
                self.rivals.Z, regions, f"{title}: {regions.core_share:.0%} core", legend=False, ax=ax
            )
        plt.show()

    def against_label(self) -> None:
        """Scores against the label, with their controls."""
        y, rivals = self.study.y, self.rivals
        if y is None:
            self._say("no_label")
            return
        counts = pd.crosstab(self.regions.labels, y.to_numpy(), rownames=["cluster"]).rename(columns=as_words)
        overall = metrics.accuracy(self.regions, y), metrics.core_accuracy(self.regions, y)
        caveat = CAVEATS.get(self.study.path.stem)
        self._say("against_label", overall=overall, counts=counts, scores=rivals.scores(), caveat=caveat)
        control = {} if rivals.control is None else {CONTROL: rivals.control}
        plots.accuracy_curve(rivals.regions | control, rivals.y)
        plt.show()

    def provenance(self) -> None:
        """What it takes to run this again."""
        with self.study.path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        versions = {"Python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
        self._say("provenance", command=command_line(self.analysis), checksum=checksum, versions=versions)
