"""What the notebooks use to speak: computed prose, live source and verdicts."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from typing import Any

import ipywidgets as widgets
import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Markdown, display
from matplotlib.axes import Axes

from . import study
from .plots.style import use_style
from .text import markdown as plain

__all__ = ["load_study", "plain", "refusal", "say", "setup", "show_source", "sliders", "verdict"]


def setup() -> None:
    """Set the style of figures and tables."""
    use_style()
    pd.set_option("display.precision", 3)
    pd.set_option("display.max_colwidth", 160)
    pd.set_option("display.max_columns", 30)
    pd.set_option("display.width", 120)
    pd.set_option("display.html.use_mathjax", False)


def load_study(
    data: str, label: str | None = None, n_clusters: int | None = None, options: dict | None = None
) -> study.Study:
    """Read and encode a table. The papers need a class for every row, so a label with gaps is not used."""
    loaded = study.load_study(data, label, n_clusters, options)
    if loaded.y is None or not loaded.y.hasnans:
        return loaded
    say(f"The label {plain(loaded.label)} has gaps, so this notebook goes on without it.")
    return replace(loaded, y=None, given_clusters=loaded.fixed_clusters)


def say(markdown: str) -> None:
    """Show prose that holds computed numbers. Wrap users' own words in `plain`."""
    if markdown.strip():
        display(Markdown(inspect.cleandoc(markdown)))


def show_source(code: Any) -> None:
    """Show the source of a function or class as it runs, without a long docstring."""
    lines = textwrap.dedent(inspect.getsource(code)).splitlines()
    definition: Any = ast.parse("\n".join(lines)).body[0]
    if "\n" in (ast.get_docstring(definition) or ""):
        del lines[definition.body[0].lineno - 1 : definition.body[0].end_lineno]
    display(Markdown("\n".join(["```python", *lines, "```"])))


def sliders(draw: Callable[..., Axes], **controls: widgets.FloatSlider) -> widgets.VBox:
    """A figure that is drawn again, by ``draw(name=value, …)``, whenever a slider moves.

    ``interact`` would do, but the Output widget in it can hang a run under papermill.
    """
    picture = widgets.Image(format="png")

    def redraw(_: object = None) -> None:
        figure: Any = draw(**{name: control.value for name, control in controls.items()}).figure
        figure.savefig(png := BytesIO(), format="png")
        plt.close(figure)
        picture.value = png.getvalue()

    for name, control in controls.items():
        control.description = name
        control.observe(redraw, "value")
    redraw()
    return widgets.VBox([*controls.values(), widgets.Box([picture])])


def verdict(wins: int, total: int) -> str:
    """Judge a claim that was true in ``wins`` of ``total`` cases."""
    if total == 0:
        return "not tested"
    return "holds" if wins == total else "partly holds" if wins else "does not hold"


@contextmanager
def refusal() -> Iterator[None]:
    """Print the ValueError that the block must raise."""
    try:
        yield
    except ValueError as error:
        print(f"Refused: {error}")
    else:
        raise AssertionError("The block was expected to be refused, but it ran.")
