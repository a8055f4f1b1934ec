"""Commands that start a server."""

COMMANDS = ()
