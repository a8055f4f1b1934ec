"""Folds, test splits, figures of merit, intervals, statistical tests and the one validator."""
