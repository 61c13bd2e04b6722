"""A result in; a figure or a page out. Nothing here trains or predicts."""
