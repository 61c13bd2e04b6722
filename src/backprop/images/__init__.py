"""Images: from files to a network's inputs, and from a photo to the digits that are in it."""
