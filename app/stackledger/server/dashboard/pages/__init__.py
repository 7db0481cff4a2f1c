"""A module for each part of the site: what it asks of the service, and which template shows it."""
