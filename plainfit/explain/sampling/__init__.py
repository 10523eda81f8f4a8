"""The rows around the one to explain, and which of their features matter."""
