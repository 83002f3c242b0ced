"""Pictures of a Gaussian mixture: its components, its likelihood and its posteriors."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from scipy.stats import norm

from ..cluster.mixture import EMStep
from ..regions import Regions
from . import style
from .clusters import MOST_POINTS, Plane


def _shadows(step: EMStep, covariance_type: str, directions: np.ndarray) -> np.ndarray:
    """Each component's covariance along the given directions, without a columns × columns matrix for it."""
    k, d = step.means.shape
    if covariance_type in ("full", "tied"):
        return directions @ np.broadcast_to(step.covariances, (k, d, d)) @ directions.T
    return directions * step.covariances.reshape(k, 1, -1) @ directions.T


@style.styled
def ellipses(
    Z: Any, step: EMStep, title: str | None = None, covariance_type: str = "full", ax: Axes | None = None
) -> Axes:
    """The rows, and each component of one `EMStep` at one and two standard deviations.

    A single column gets its histogram and the weighted densities. Pass the fitted ``covariance_type_``.
    """
    ax, plane = style.axes(ax), Plane(Z)
    k, d = step.means.shape
    shadows = _shadows(step, covariance_type, np.eye(d) if plane.pca is None else plane.pca.components_)
    parts = zip(step.weights, plane.project(step.means), shadows, style.colours(k), strict=True)
    points = plane.project(Z)
    if d == 1:
        sns.histplot(x=points[:, 0], bins=30, stat="density", color=style.TRIVIAL, lw=0, ax=ax)
        x = np.linspace(*ax.get_xlim(), 400)
        for weight, mean, shadow, colour in parts:
            ax.plot(x, weight * norm.pdf(x, mean[0], np.sqrt(shadow.item())), color=colour)
        ax.set_ylim(0, 1.5 * np.histogram(points[:, 0], 30, density=True)[0].max())
    else:
        shown = np.random.default_rng(0).permutation(points)[:MOST_POINTS]
        ax.scatter(
            shown[:, 0], shown[:, 1], np.clip(200 / np.sqrt(len(shown)), 4, 30), "grey", lw=0, alpha=0.7
        )
        for _, mean, shadow, colour in parts:
            variances, axes = np.linalg.eigh(shadow)
            angle = np.degrees(np.arctan2(axes[1, 0], axes[0, 0]))
            for deviations in 1, 2:
                width, height = 2 * deviations * np.sqrt(variances.clip(0))
                ax.add_patch(Ellipse(mean, width, height, angle=angle, fc=(colour, 0.15), ec=colour))
            ax.plot(*mean, "+", color=colour, ms=9, mew=2)
    ax.locator_params(axis="x", nbins=5)
    ax.set(xlabel=plane.names[0], ylabel=plane.names[1] if d > 1 else "density")
    ax.set_title(style.literal(title or f"iteration {step.iteration}"))
    return ax


@style.styled
def likelihood(records: Iterable[Any], ax: Axes | None = None) -> Axes:
    """The mean log-likelihood after each `EMStep`."""
    steps = [record for record in records if isinstance(record, EMStep)]
    ax = style.axes(ax, (5.6, 3.0))
    x, y = [step.iteration for step in steps], [step.log_likelihood for step in steps]
    sns.lineplot(x=x, y=y, marker="o", color=style.CORE, errorbar=None, ax=ax)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.set(xlabel="EM iteration", ylabel="mean log-likelihood")
    return ax


@style.styled
def posteriors(regions: Regions, ax: Axes | None = None) -> Axes:
    """Each row's two highest posteriors against α and β, the least sure row first.

    The row axis is logarithmic, because nearly all of a mixture's posteriors are close to 0 or 1.
    """
    ax = style.axes(ax, (7.2, 3.6))
    ranks = np.unique(np.geomspace(1, len(regions), MOST_POINTS).round().astype(int))
    rows = regions.ranking()[::-1][ranks - 1]
    ranked = np.sort(regions.membership[rows], axis=1)
    core = regions.is_core[rows]
    for part, face, name in (core, style.CORE, "best, core"), (~core, "white", "best, fringe"):
        ax.scatter(ranks[part], ranked[part, -1], 22, fc=face, ec=style.CORE, label=name, zorder=3)
    if regions.n_clusters > 1:
        ax.scatter(ranks, ranked[:, -2], 14, "grey", marker="x", lw=0.8, label="runner-up", zorder=2)
    ax.axhspan(regions.beta, regions.alpha, color=style.FRINGE, alpha=0.2, lw=0)
    levels = [0, regions.beta, regions.alpha, 1]
    ax.set_yticks(levels, ["0", f"β = {regions.beta:.3g}", f"α = {regions.alpha:.3g}", "1"])
    ax.set(xscale="log", xlabel="rows, least sure first (log scale)", ylabel="posterior", ylim=(-0.04, 1.04))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax
