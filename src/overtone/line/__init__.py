"""The production line: the endpoint and the folder watch."""
