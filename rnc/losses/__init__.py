"""Losses on features, in pure torch."""
