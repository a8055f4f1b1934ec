"""The command for looking at spectra before any model."""

COMMANDS = ()
