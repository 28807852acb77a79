"""Maps of where a picture shows an object: classic ones, a network's, and their fusion. No frame needs them."""
