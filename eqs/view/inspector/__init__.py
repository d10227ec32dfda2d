"""The interactive inspector: what it studies, how it is worked, and what it shows."""
