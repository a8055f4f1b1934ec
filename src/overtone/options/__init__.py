"""The options of every job. They import no numerics, so that help appears at once."""
