"""The compiled engine. It holds no mathematics of networks: it runs the same plan as NumPy does.

    lanes     arithmetic on SIMD vectors, for use inside a Numba intrinsic
    kernels   a loop body for each kind of operation, and for each formula
    program   a plan's operations as rows of (kernel, sizes, addresses)
    engine    what Numba compiles and caches: the runner of those rows, and the training loop

Sizes and addresses are data, so one compilation serves every network, activation and rule.
"""
