"""The score columns of a comparison, and which way each is better."""

from ..text import did_you_mean

# 1: higher is better; -1: lower is better; 0: a description, which has no best.
SCORES = {
    **dict.fromkeys(["accuracy", "core_accuracy"], 1),
    **dict.fromkeys(["core_share", "control_accuracy"], 0),
    **dict.fromkeys(["gain", "curve_area", "ari", "nmi", "silhouette"], 1),
    **dict.fromkeys(["dbi", "seconds", "dbi_rms", "core_dbi", "core_dbi_rms"], -1),
    **dict.fromkeys(["core_silhouette", "lower_accuracy", "upper_accuracy"], 1),
    **dict.fromkeys(["gamma_index", "alpha_index", "alpha_star_index", "n_clusters", "all_columns"], 0),
    **dict.fromkeys(["n_columns", "reduced_dbi"], -1),
    **dict.fromkeys(["reduced_silhouette", "unseen_accuracy", "unseen_core_accuracy"], 1),
    **dict.fromkeys(["unseen_core_share", "random_accuracy", "random_silhouette", "random_dbi"], 0),
}
HEADLINE = ("accuracy", "core_accuracy", "core_share", "control_accuracy", "gain")
SUMMARY = (*HEADLINE, "curve_area", "unseen_accuracy", "ari", "nmi", "silhouette", "dbi", "seconds")
COUNTS = ("n_clusters", "all_columns", "n_columns")


def direction(score: str) -> int:
    """Which way the score is better. An unknown name is refused with the nearest one."""
    if score not in SCORES:
        raise ValueError(f"There is no score {score!r}. {did_you_mean(score, SCORES)}")
    return SCORES[score]
