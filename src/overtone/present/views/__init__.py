"""What each result shows, in words, tables and figures."""
