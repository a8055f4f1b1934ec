"""Folds, test splits, figures of merit and the one validator."""
