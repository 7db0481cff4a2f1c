"""Optimisers on plain arrays. Each returns its weights with a certificate, or raises."""
