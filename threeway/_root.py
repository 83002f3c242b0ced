"""Where ``notebooks/`` and ``data/`` are in a checkout. A wheel gets ``packaging/_root.py`` instead."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
