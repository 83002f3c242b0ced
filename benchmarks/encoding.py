"""k-means ARI after TableEncoder and after the two usual recipes, on the same columns.

THREEWAY_DATA=DATA python benchmarks/encoding.py
"""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import minmax_scale, scale

import threeway as tw

N_ROWS, N_SEEDS = 2000, 3


def score(X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    encoder = tw.TableEncoder().fit(X)
    used = encoder.used_columns(X)
    one_hot = pd.get_dummies(used.fillna(used.median(numeric_only=True)), dtype=float)
    encodings = {
        "TableEncoder": encoder.transform(X),
        "min-max": minmax_scale(one_hot),
        "z-score": scale(one_hot),
    }
    models = [KMeans(y.nunique(), n_init=4, random_state=seed) for seed in range(N_SEEDS)]
    return {
        name: np.mean([adjusted_rand_score(y, model.fit_predict(Z)) for model in models])
        for name, Z in encodings.items()
    }


def main() -> None:
    scores = {}
    for name in tw.datasets.dataset_names():
        X, y = tw.load_dataset(name)
        rng = np.random.default_rng(0)
        rows = rng.permutation(len(X))[:N_ROWS]
        X, y = X.iloc[rows], y.iloc[rows]
        noise = {f"noise{j}": rng.choice(list("abcd")[:k], len(X)) for j, k in enumerate([2, 2, 3, 4])}
        typo = X.astype(dict.fromkeys(X.select_dtypes("number"), float))
        for column in typo.select_dtypes("number").columns[:3]:
            typo.loc[rng.choice(typo.index), column] = 10 * typo[column].max()
        scores["as published", name] = score(X, y)
        scores["with four random categories", name] = score(X.join(pd.DataFrame(noise, index=X.index)), y)
        scores["with three tenfold typos", name] = score(typo, y)
    table = pd.DataFrame(scores).T
    print(table.loc["as published"].round(2), table.groupby(level=0).mean().round(2), sep="\n\n")


if __name__ == "__main__":
    main()
