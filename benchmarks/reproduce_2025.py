"""The 2025 paper's experiment on its seven sets over ten seeds, with controls and verdicts, as Markdown.

THREEWAY_DATA=DATA python benchmarks/reproduce_2025.py
"""

import threeway as tw
from threeway.comparison import Method
from threeway.comparison.formats import as_text, to_markdown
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
    datasets = {name: (tw.datasets.minmax_recipe(X), y) for name in SETS for X, y in [tw.load_dataset(name)]}
    methods = paper_methods()
    methods["GBT-GMM, no labels"] = Method(methods["GBT-GMM"], use_labels=False)
    result = tw.compare(methods, datasets, N_SEEDS)
    print("### The claims\n", to_markdown(judge_claims(result), result.notes()), sep="\n")
    tests = as_text(result.wilcoxon("accuracy").loc[["T-GMM"]].drop(columns="p_holm"))
    print("### T-GMM's accuracy against GBT-GMM's, over the sets\n", to_markdown(tests), sep="\n")
    leaks = list(tw.datasets.CAVEATS.values())
    for title, scores in TABLES.items():
        print(f"### {title}\n", to_markdown(result.table(*scores), leaks), sep="\n")


if __name__ == "__main__":
    main()
