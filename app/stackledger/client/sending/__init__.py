"""From a request to its answer: encoding, provenance, retries and errors."""
