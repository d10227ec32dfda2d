"""What a run found, and why."""
