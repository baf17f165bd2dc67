"""One run on several workers. Nothing else in the project uses torch.distributed."""
