"""One view of each result, and what draws it as text or as a page. No statistics are here."""
