"""The methods and notebooks that a report can use. The command line reads this before any heavy import."""

from typing import NamedTuple


class Choice(NamedTuple):
    estimator: str
    title: str


METHODS = {
    "consensus": Choice("ThreeWayConsensus", "Consensus (ours)"),
    "set-features": Choice("SetFeatureClustering", "Set features (2007)"),
    "voting": Choice("VotingKMeans", "Voting (2019)"),
    "mixture": Choice("ThreeWayGaussianMixture", "T-GMM (2025)"),
    "ball-mixture": Choice("GranularBallMixture", "GBT-GMM (2025)"),
}
PAPERS = ("set-features", "voting", "ball-mixture")

# The notebooks that take a user's table, and the method behind the assignments that each then writes.
NOTEBOOKS = {
    "report": "consensus",
    "02_set_features": "set-features",
    "03_voting": "voting",
    "04_granular_ball_mixture": "ball-mixture",
    "06_trusting_the_fringe": "consensus",
}
