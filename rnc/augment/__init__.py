"""Turning stored samples into a network's inputs, one module per modality."""
