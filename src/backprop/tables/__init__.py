"""Tables: from a file or a Python object to typed columns, and from those to arrays."""
