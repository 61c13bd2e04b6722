"""The engine: arrays in, arrays out. No files, no printing.

To read it as a textbook, take `activations`, `layers`, `losses`, `rules`, then `epochs`.
"""
