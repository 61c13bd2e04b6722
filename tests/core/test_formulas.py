"""A new rule or activation is one formula, which each engine runs as plain NumPy would."""

import ctypes

import numpy as np
import pytest

import backprop as bp
from backprop.core import formulas
from backprop.core.formulas import COMPOSED, Formula
from backprop.core.rules import RULES, Rule
from backprop.exporting.translation import SPELLINGS

RANDOM = np.random.default_rng(3)
X, T = RANDOM.normal(size=(60, 4)), RANDOM.random((60, 2))


def nesterov(w, dw, old, *, eta):
    """Reads its old memory after working out the new."""
    new = 0.5 * old - eta * dw
    return w - 0.5 * old + 1.5 * new, new


def heavy_ball(w, dw, previous, *, eta):
    """Its new memory is the old w."""
    return w - eta * dw + 0.5 * (w - previous), w


@pytest.fixture
def add(monkeypatch):
    """Adds a rule for one test. The compiled engine never hears of it."""
    monkeypatch.setattr(formulas, "FORMULAS", [])

    def added(function, **how):
        monkeypatch.setitem(RULES, "new", Rule(Formula(function), 0.1, lambda eta: (0,), **how))

    return added


@pytest.mark.parametrize("function", [nesterov, heavy_ball])
def test_a_rule_may_use_old_values_last(add, function):
    add(function)
    ours, plain, memory = bp.Network([4, 3, 2]), bp.Network([4, 3, 2]), 0
    bp.train(ours, X, T, rule="new", epochs=4, batch_size="full", engine="numpy")
    for _ in range(4):
        w, dw = plain.parameters.copy(), bp.gradient(plain, X, T)
        plain.parameters, memory = function(w, dw, memory, eta=0.1)
    np.testing.assert_allclose(ours.parameters, plain.parameters, atol=1e-12)


@pytest.mark.parametrize("full_batch", [False, True])
@pytest.mark.parametrize(
    ("data", "options"),
    [
        (None, {"noise": 2, "epochs": 5}),
        ({"a": X[:, 0], "b": X[:, 0] ** 2}, {"target": "b", "validation": 0}),
        ((RANDOM.integers(0, 255, (40, 8, 8), "u1"), np.arange(40) % 2), {"epochs": 5}),
    ],
    ids=["glyphs", "tables", "images"],
)
def test_each_kind_of_data_has_defaults_for_a_new_rule(add, data, options, full_batch):
    add(nesterov, full_batch=full_batch)
    model = bp.fit(data, rule="new", engine="numpy", **options)
    assert model.settings.rule == "new"
    assert model.history.erms[-1] < model.history.erms[0]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_whatever_can_be_exported_can_be_compiled(dtype):
    pytest.importorskip("numba")
    from llvmlite import binding, ir

    from backprop.core.compiled.lanes import INDEX, Emitter

    module, ufuncs = ir.Module(), [*SPELLINGS, *COMPOSED]
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [INDEX]), "rows")
    builder = ir.IRBuilder(function.append_basic_block())
    emitter = Emitter(builder, np.dtype(dtype))
    start = builder.inttoptr(function.args[0], emitter.scalar.as_pointer())
    for row, ufunc in enumerate(ufuncs):
        place = builder.gep(start, [INDEX(row * emitter.width)])
        emitter.store(place, emitter.do(ufunc, emitter.load(place), *[0.25] * (ufunc.nin - 1)))
    builder.ret_void()
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine()
    code = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
    code.finalize_object()

    x = np.resize(np.array([-0.75, 0.125, 0.25, 2.5], dtype), emitter.width)
    found = np.tile(x, (len(ufuncs), 1))
    ctypes.CFUNCTYPE(None, ctypes.c_int64)(code.get_function_address("rows"))(found.ctypes.data)
    for ufunc, row in zip(ufuncs, found, strict=True):
        with np.errstate(invalid="ignore"):
            expected = ufunc(x, *[0.25] * (ufunc.nin - 1))
        np.testing.assert_allclose(row, expected, rtol=1e-5, err_msg=ufunc.__name__)
