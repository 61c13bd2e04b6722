"""The workbench: a local page with four panels, and the server that answers it.

The server remembers nothing about a tab. Each request says all that its answer depends on, so
tabs cannot disturb each other, and work stops when nobody asks for it.
"""
