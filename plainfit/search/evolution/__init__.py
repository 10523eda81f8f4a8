"""The evolutionary search, and its compiled kernel."""
