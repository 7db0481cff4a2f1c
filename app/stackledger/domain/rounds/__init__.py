"""What a series has stored: its rounds, and its outcomes as they were known at each time."""
