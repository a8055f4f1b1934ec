"""Overtone beside its peers, as ratios from one run. See docs/benchmarks.md."""
