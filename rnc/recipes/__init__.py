"""The default way to train on each kind of input, one module per modality."""
