"""Plumbing that knows nothing of cards. Not a public API."""
