"""The shapes of requests and responses, shared by the service and the client."""
