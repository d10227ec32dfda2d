"""Things, their teams and their claims."""
