"""The 2025 paper's experiment on its seven sets over ten seeds, with controls and verdicts, as Markdown.

THREEWAY_DATA=DATA python benchmarks/reproduce_2025.py [--write]
"""

from pages import parser, publish

import threeway as tw
from threeway.comparison import Method
from threeway.comparison.formats import to_markdown
from threeway.comparison.paper_2025 import judge_claims, paper_methods

SETS = ["wdbc", "house_votes", "tcga_glioma", "wpbc", "landsat", "wine", "autism_adult"]
N_SEEDS = 10
TABLES = {
    "Accuracy": ["accuracy", "unseen_accuracy", "random_accuracy"],
    "Cores": ["core_accuracy", "core_share", "control_accuracy"],
    "Silhouette": ["reduced_silhouette", "silhouette", "random_silhouette"],
    "DBI": ["reduced_dbi", "dbi", "random_dbi"],
    "Attributes and time": ["n_columns", "seconds"],
}


def main():
    write = parser(__doc__).parse_args().write
    datasets = {name: (tw.datasets.minmax_recipe(X), y) for name in SETS for X, y in [tw.load_dataset(name)]}
    methods = paper_methods()
    methods["GBT-GMM, no labels"] = Method(methods["GBT-GMM"], use_labels=False)
    result = tw.compare(methods, datasets, N_SEEDS)
    tests = result.wilcoxon("accuracy").loc[["T-GMM"]].drop(columns="p_holm")
    leaks = ["wpbc and autism_adult leak their class."]
    scores = [f"### {title}\n\n{to_markdown(result.table(*names), leaks)}" for title, names in TABLES.items()]
    tables = {
        "claims": to_markdown(judge_claims(result), result.notes()),
        "test": tests,
        "scores": "\n".join(scores),
    }
    publish("reproduction.md", tables, write)


if __name__ == "__main__":
    main()
