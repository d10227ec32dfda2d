"""The nodes that need no world. Each is a value, with the task that runs it beside it."""
