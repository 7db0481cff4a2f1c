"""What the service does, one package for each part. None of it knows of HTTP."""
