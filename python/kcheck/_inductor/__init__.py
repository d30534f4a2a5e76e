"""What the PyTorch adapter knows about Inductor, with a GPU or without."""
