"""The methods of the client, one module for each part of the API."""
