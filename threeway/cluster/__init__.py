"""The clustering estimators, a file for each algorithm."""
