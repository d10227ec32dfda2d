"""A query's plan, its execution, and the record that a run leaves."""
