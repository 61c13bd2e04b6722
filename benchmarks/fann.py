"""FANN (Debian's libfann-dev) through ctypes, set up to do the same work as backprop."""

import ctypes
import ctypes.util
from ctypes import POINTER, c_double, c_float, c_int, c_uint, c_void_p

import numpy as np

INCREMENTAL, RPROP = 0, 2
SIGMOID, SYMMETRIC_SIGMOID = 3, 5
LINEAR_ERROR = 0


class _Data(ctypes.Structure):
    """The start of `struct fann_train_data`."""

    _fields_ = (
        *(("errno", c_int), ("log", c_void_p), ("message", c_void_p)),
        *(("rows", c_uint), ("inputs", c_uint), ("outputs", c_uint)),
        *(("input", POINTER(c_void_p)), ("output", POINTER(c_void_p))),
    )


class Fann:
    """A sigmoid (or tanh) network with its data. `build` is "float" or "double"."""

    def __init__(self, sizes, x, t, *, build="float", init=0.0147, seed=0, tanh=False):
        path = ctypes.util.find_library(f"{build}fann")
        if path is None:
            raise ImportError("FANN is not installed: apt-get install libfann-dev")
        self.lib = lib = ctypes.CDLL(path)
        number, dtype = {"float": (c_float, np.float32), "double": (c_double, np.float64)}[build]
        lib.fann_create_standard_array.restype = c_void_p
        lib.fann_create_train.restype = POINTER(_Data)
        lib.fann_train_epoch.restype = c_float
        self.net = c_void_p(
            lib.fann_create_standard_array(len(sizes), (c_uint * len(sizes))(*sizes))
        )
        for layers in ("hidden", "output"):
            getattr(lib, f"fann_set_activation_function_{layers}")(
                self.net, SYMMETRIC_SIGMOID if tanh else SIGMOID
            )
            # FANN's sigmoid is 1 / (1 + exp(-2 * steepness * z)), so a half is beta 1.
            getattr(lib, f"fann_set_activation_steepness_{layers}")(
                self.net, number(1 if tanh else 0.5)
            )
        ctypes.CDLL(None).srand(seed + 1)
        lib.fann_randomize_weights(self.net, number(-init), number(init))
        self.data = lib.fann_create_train(len(x), x.shape[1], t.shape[1])
        for pointers, rows in ((self.data.contents.input, x), (self.data.contents.output, t)):
            for index, row in enumerate(np.ascontiguousarray(rows, dtype)):
                ctypes.memmove(pointers[index], row.ctypes.data, row.nbytes)

    def incremental(self, eta, alpha):
        """The article's rule. Without this call FANN trains by its default, RPROP."""
        self.lib.fann_set_training_algorithm(self.net, INCREMENTAL)
        self.lib.fann_set_train_error_function(self.net, LINEAR_ERROR)
        self.lib.fann_set_learning_rate(self.net, c_float(eta))
        self.lib.fann_set_learning_momentum(self.net, c_float(alpha))
        return self

    def train(self, epochs, target_error=0.0):
        """A whole epoch a call. Returns the epochs run and the last ERMS."""
        epoch, net, data, limit = self.lib.fann_train_epoch, self.net, self.data, target_error**2
        done, mean_square = 0, np.inf
        while done < epochs and mean_square >= limit:
            done, mean_square = done + 1, epoch(net, data)
        return done, mean_square**0.5
