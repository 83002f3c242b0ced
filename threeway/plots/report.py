"""Pictures that only the report draws."""

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from . import style


@style.styled
def profiles(shifts: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Columns × clusters: how far each cluster's mean is from the overall mean."""
    ax = style.axes(ax, (min(4.5 + 0.6 * shifts.shape[1], 11), 1.2 + 0.3 * len(shifts)))
    sns.heatmap(
        shifts.round(1) + 0.0,
        vmin=-2,
        vmax=2,
        cmap="PuOr_r",
        annot=shifts.shape[1] <= 14,
        fmt="+.1f",
        linewidths=1,
        yticklabels=list(map(style.short, shifts.index)),
        cbar_kws={"label": "sd from the mean", "aspect": 10},
        ax=ax,
    )
    ax.tick_params(length=0, labelrotation=0)
    return ax


@style.styled
def k_scores(evidence: pd.DataFrame, chosen: int, ax: Axes | None = None) -> Axes:
    """The score of each number of clusters, with the chosen one marked."""
    ax = style.axes(ax, (6, 2.6))
    ax.plot(evidence.index, evidence["score"], "o-", color=style.CORE, mfc="white")
    ax.plot(chosen, evidence["score"].get(chosen), "o", color=style.CORE, ms=10, label="chosen")
    ax.set(xticks=evidence.index, xlabel="number of clusters", ylabel="score")
    ax.legend()
    return ax
