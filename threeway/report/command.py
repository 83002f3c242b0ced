"""The command that makes a report again."""

import shlex

from .analysis import Analysis


def command_line(analysis: Analysis) -> str:
    """Quoted for a POSIX shell. It names the file without its folder, which readers need not learn."""
    settings, name = analysis.settings, analysis.study.name
    flags = {"label": settings.label, "clusters": settings.n_clusters, **(settings.options or {})}
    flags |= {"method": settings.method, "seed": settings.seed}
    if settings.known is not None:
        flags |= {"known": settings.known, "max_error": settings.max_error, "confidence": settings.confidence}
    words = ["threeway", "report", f"./{name}" if name.startswith("-") else name]
    for option, given in flags.items():
        flag = option.replace("_", "-")
        if isinstance(given, bool):
            words.append(f"--{flag}" if given else f"--no-{flag}")
        elif given is not None:
            words += [f"--{flag}={value}" for value in (given if isinstance(given, list) else [given])]
    return shlex.join(words)
