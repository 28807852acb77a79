"""Training of the saliency network, and of the fusion of its map with the classic ones."""
