"""Execute notebooks with their defaults and store the outputs: python -m tests.refresh_notebooks [NAME…]"""

import argparse
import base64
from pathlib import Path

import nbformat

from threeway.report.execution import execute

FOLDER = Path(__file__).resolve().parents[1] / "notebooks"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def figures(cell):
    return [out.data["image/png"] for out in cell.get("outputs", []) if "image/png" in out.get("data", {})]


def strip_run_metadata(notebook):
    notebook.metadata = nbformat.from_dict(METADATA)
    notebook.nbformat_minor = 5
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = nbformat.from_dict({"tags": tags} if (tags := cell.metadata.get("tags")) else {})
        for output in cell.get("outputs", []):
            # A widget cannot come back without its kernel.
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    return notebook


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=sorted(path.stem for path in FOLDER.glob("*.ipynb")))
    parser.add_argument("--figures", type=Path, help="also write each figure to this folder, to look at")
    arguments = parser.parse_args()
    for name in arguments.names:
        notebook = strip_run_metadata(execute(FOLDER / f"{name}.ipynb"))
        nbformat.write(notebook, FOLDER / f"{name}.ipynb")
        pictures = [picture for cell in notebook.cells for picture in figures(cell)]
        print(f"{name}: {len(notebook.cells)} cells, {len(pictures)} figures")
        if arguments.figures:
            arguments.figures.mkdir(parents=True, exist_ok=True)
            for number, picture in enumerate(pictures):
                (arguments.figures / f"{name}-{number:02}.png").write_bytes(base64.b64decode(picture))


if __name__ == "__main__":
    main()
