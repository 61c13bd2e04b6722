"""C headers, compiled and run."""

import re
import subprocess

import numpy as np
import pytest
from exported import HOSTILE, MAKERS, STRICT, assert_agrees, case, pictures, through_c, tool

import backprop as bp
from backprop.exporting.source import quoted


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Every header, included twice, in one program."""
    cases = {name: case(name) for name in MAKERS}
    return through_c(tmp_path_factory.mktemp("c"), cases, "-std=c99", "-O1")


@pytest.mark.parametrize("name", MAKERS)
def test_c_gives_what_predict_gives(name, results):
    (model, data), (passed, outputs, labels) = case(name), results[name]
    assert passed
    by_text = {str(label): label for label in model.labels or ()}
    assert_agrees(model, data, outputs, map(by_text.get, labels))


def test_it_is_cpp_too(tmp_path):
    found = through_c(tmp_path, {name: case(name) for name in MAKERS}, "-std=c++11", compiler="g++")
    assert all(passed for passed, _, _ in found.values())


def test_missing_values_survive_fast_math(tmp_path):
    model, data = case("floats")
    data = data[data.gappy.isna()]
    _, outputs, _ = through_c(tmp_path, {"m": (model, data)}, "-Ofast")["m"]
    assert_agrees(model, data, outputs)


def test_a_header_is_clean_when_nothing_in_it_is_called(tmp_path):
    bp.export(case("classes")[0], tmp_path / "m.h")
    tool("gcc", "-std=c99", *STRICT, "-Wconversion", "-c", "-xc", "m.h", "-o", "m.o", cwd=tmp_path)


def test_the_self_test_notices_a_changed_weight(tmp_path):
    path = tmp_path / "m.h"
    bp.export(case("curve")[0], path)
    path.write_text(re.sub(r"(m_weights\[\d+\] = \{\s+)", r"\g<1>0.5f + ", path.read_text()))
    assert not through_c(tmp_path, {"m": case("curve")})["m"][0]


def test_doubles_are_used_only_where_floats_would_lose_digits(tmp_path):
    inputs = {name: bp.export(case(name)[0], tmp_path / "m.h").inputs["input"] for name in MAKERS}
    assert (inputs["floats"], inputs["targets"]) == ("float [2]", "double [2]")


def test_the_comment_gives_the_order_the_codes_and_the_missing_values(tmp_path):
    model, _ = case("classes")
    bp.export(model, tmp_path / "m.h")
    comment = (tmp_path / "m.h").read_text("utf-8").partition("*/")[0]
    names = ["colour", "offset", "when", "gappy", "coded", "marked", "shape", "high", "low"]
    assert re.findall(r'\[\d\] "(\w+)"', comment) == names
    assert '"coded": -200 or 7.5 means missing' in comment
    assert f'{model.codec.encoding.categories[0].words.index("ZIELEŃ")} = "ZIELEŃ"' in comment


@pytest.mark.parametrize("text", [*HOSTILE, "*/*/", "???/", "a\rb\u2028"])
def test_text_cannot_leave_a_comment(text):
    assert not re.search(r'\*/|/\*|\?\?|[\n\r\u2028\u202e"]|\\(?![0-7]{3})', quoted(text)[1:-1])


def test_two_models_under_one_prefix_do_not_compile(tmp_path):
    for name in ("curve", "floats"):
        bp.export(case(name)[0], tmp_path / f"{name}.h", prefix="same")
    (tmp_path / "both.c").write_text('#include "curve.h"\n#include "floats.h"\n')
    tool("gcc", "--version")
    done = subprocess.run(["gcc", "-fsyntax-only", "both.c"], cwd=tmp_path, capture_output=True)
    assert b"same_weights" in done.stderr


def test_what_a_header_cannot_hold_is_refused(tmp_path):
    with pytest.raises(bp.DataError, match=r"conv layer. Export it as \.onnx"):
        bp.export(pictures([bp.Conv(2)])[0], tmp_path / "m.h")
    network = bp.Network([2, 1])
    for weight, cause in [(1e300, "too large"), (np.nan, "NaN")]:
        network.parameters[0] = weight
        with pytest.raises(bp.DataError, match=cause):
            bp.export(network, tmp_path / "m.h")
    assert not list(tmp_path.iterdir())
