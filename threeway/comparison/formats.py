"""Tables of text cells as Markdown and LaTeX. Names stay text, and the best cells turn bold."""

from collections.abc import Callable, Sequence

import pandas as pd

from ..text import markdown

BEST, USED_LABELS = " *", " †"

_LATEX = {ord(mark): "\\" + mark for mark in "#$%&_{}"} | str.maketrans(
    {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after \\ these two would start an argument
        "*": "{*}",
        "±": r"$\pm$",
        "†": r"$\dagger$",
        "π": r"$\pi$",
        "\n": " ",
        "\r": " ",
    }
)


def _latex(text: object) -> str:
    return str(text).translate(_LATEX)


def _lines(table: pd.DataFrame, escape: Callable[[object], str], bold: str) -> list[list[str]]:
    def cell(text: str) -> str:
        return bold % escape(text.removesuffix(BEST)) if text.endswith(BEST) else escape(text)

    lines = [[escape(name or "") for name in [*table.index.names, *table.columns]]]
    before: tuple = ()
    for names, cells in zip(table.index.to_frame().itertuples(index=False), table.to_numpy(), strict=True):
        repeated = len(names) > 1 and names[:1] == before
        lines.append(["" if repeated else escape(names[0]), *map(escape, names[1:]), *map(cell, cells)])
        before = names[:1]
    return lines


def to_markdown(table: pd.DataFrame, notes: Sequence[str] = ()) -> str:
    """A pipe table, then the notes as a list."""
    header, *body = _lines(table, markdown, "**%s**")
    rule = ["---"] * table.index.nlevels + ["--:"] * table.shape[1]
    lines = [f"| {' | '.join(cells)} |" for cells in [header, rule, *body]]
    return "\n".join([*lines, "", *(f"- {markdown(note)}" for note in notes)]).strip() + "\n"


def to_latex(table: pd.DataFrame, notes: Sequence[str] = ()) -> str:
    """A ``tabular`` with the rules of the booktabs package, then the notes in small type."""
    header, *body = (" & ".join(cells) + r" \\" for cells in _lines(table, _latex, r"\textbf{%s}"))
    begin = rf"\begin{{tabular}}{{{'l' * table.index.nlevels}{'r' * table.shape[1]}}}"
    lines = [begin, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*lines, *(rf"\par{{\footnotesize {_latex(note)}}}" for note in notes)]) + "\n"


def as_text(numbers: pd.DataFrame) -> pd.DataFrame:
    """Whole numbers as they are, p-values to two figures, other numbers to three places."""

    def column(values: pd.Series) -> pd.Series:
        style = "{:.2g}" if str(values.name).startswith("p_") else "{:.3f}" if values.dtype == float else "{}"
        return values.map(style.format, na_action="ignore").astype(object).fillna("–")

    return numbers.apply(column)
