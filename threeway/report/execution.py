"""Run a notebook through papermill on the calling Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode

from ..text import did_you_mean


class CallingPython(AsyncKernelManager):
    """With no kernel folders to search, "python3" can only be the Python that is running."""

    def __init__(self, **options: Any) -> None:
        super().__init__(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), transport_encryption="auto", **options
        )


def execute(
    notebook: Path, parameters: Mapping[str, Any] | None = None, *, progress: bool = False
) -> NotebookNode:
    """Return the executed notebook. Parameters are plain JSON values; an unknown one is refused."""
    known = papermill.inspect_notebook(str(notebook))
    for name in (parameters or {}).keys() - known.keys():
        raise ValueError(f"{notebook.stem} has no parameter {name!r}. {did_you_mean(name, known)}")
    return papermill.execute_notebook(
        str(notebook),
        None,
        parameters=dict(parameters or {}),
        kernel_name="python3",
        kernel_manager_class=CallingPython,
        progress_bar=progress,
    )
