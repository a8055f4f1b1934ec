"""From terahertz time traces to optical constants."""
