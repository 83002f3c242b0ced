"""Rough sets (粗糙集): decision tables, approximations, reducts, cuts and rules, by row and column name."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
