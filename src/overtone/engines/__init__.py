"""Numerics that the estimators share: arrays in, arrays out."""
