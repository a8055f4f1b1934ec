"""Files to `Spectra`, and back."""
