"""Draws plain figure data as plots and HTML. It computes no statistics."""
