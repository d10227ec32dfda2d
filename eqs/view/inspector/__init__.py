"""The interactive inspector: what it is given, how it is worked, and what it shows."""
