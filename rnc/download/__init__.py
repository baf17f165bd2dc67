"""Fetching files from their owners."""
