"""How often `certify` breaks its promise, and how large its cores are: the table of docs/certification.md.

THREEWAY_DATA=DATA python benchmarks/certified_cores.py [--write]
"""

import numpy as np
import pandas as pd
from pages import parser, publish

import threeway as tw

SETS = ["wdbc", "breast_cancer_wisconsin", "house_votes", "penguins", "banknote", "mushroom", "pendigits"]
POOR_SETS = ["landsat", "ionosphere"]
N_DRAWS, N_CHECKED, MAX_ERROR, CONFIDENCE = 500, 200, 0.05, 0.9


def simulate(name: str) -> dict[str, float]:
    X, y = tw.load_dataset(name)
    Z = tw.TableEncoder().fit_transform(X)
    regions = tw.ThreeWayConsensus(y.nunique(), random_state=0).fit(Z).regions_
    shares, broken = [], []
    for draw in range(N_DRAWS):
        result = tw.certify(regions, y.sample(N_CHECKED, random_state=draw), MAX_ERROR, CONFIDENCE)
        wrong = (pd.Series(regions.labels).map(result.classes) != y)[result.regions.is_core]
        shares.append(result.regions.core_share)
        broken.append(wrong.sum() > MAX_ERROR * len(wrong))
    return {
        "rows": len(y),
        "accuracy on all rows": float(tw.metrics.accuracy(regions, y)),
        "promise broken": np.mean(broken),
        "mean core share": np.mean(shares),
        "empty cores": np.mean(np.equal(shares, 0)),
    }


if __name__ == "__main__":
    write = parser(__doc__).parse_args().write
    table = pd.DataFrame.from_dict({name: simulate(name) for name in SETS + POOR_SETS}, "index")
    publish("certification.md", {"draws": table.rename_axis("data set")}, write)
