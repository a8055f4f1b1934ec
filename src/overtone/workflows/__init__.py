"""The jobs that a lab does, from `Spectra` to a result."""
