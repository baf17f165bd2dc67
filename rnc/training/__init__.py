"""The training loop, and fitting heads on a frozen encoder."""
