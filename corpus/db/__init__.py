"""The schema, bulk loading and the private server."""
