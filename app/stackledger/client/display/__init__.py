"""A result becomes a summary, and a summary becomes text or HTML."""
