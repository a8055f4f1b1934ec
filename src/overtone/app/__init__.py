"""The local page and the line endpoint."""
