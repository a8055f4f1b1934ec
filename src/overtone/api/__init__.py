"""The public functions. Each runs a workflow, and gives a result that can show itself."""
