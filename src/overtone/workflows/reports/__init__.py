"""What goes into each result's report. `overtone.report` draws it."""
