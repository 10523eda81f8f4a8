"""What a study found: its dashboard and its export."""
