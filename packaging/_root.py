"""Where ``notebooks/`` and ``data/`` are in a wheel: inside the package."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent
