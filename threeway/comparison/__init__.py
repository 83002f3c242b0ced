"""The experiment section of a three-way clustering paper, with its controls, in one call."""

from .experiment import compare
from .methods import Method, default_methods
from .result import Comparison

__all__ = ["Comparison", "Method", "compare", "default_methods"]
