"""What every other layer stands on: values, checks, tables, random streams and compiling."""
