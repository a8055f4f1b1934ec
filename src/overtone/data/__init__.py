"""Spectra, their samples and lab values, and what a step is fitted to."""
