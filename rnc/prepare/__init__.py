"""Turning what a dataset's reader lists into a sample store and its data card."""
