"""HTTP plumbing that the API and the dashboard share: the gate, errors, and request checks."""
