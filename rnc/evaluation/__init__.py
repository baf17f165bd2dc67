"""Measuring trained models on test data."""
