"""The reported flash and RAM, against a program linked with arm-none-eabi-gcc."""

import pytest
from exported import MAKERS, case, tool

import backprop as bp

M4F = ["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
M0 = ["-mcpu=cortex-m0plus"]


def linked(model, folder, chip):
    """The header's footprint, and the flash and RAM of a program that calls all of it."""
    size = bp.export(model, folder / "m.h").footprint
    text = (folder / "m.h").read_text("utf-8")
    calls = ["m_self_test()", "m_predict(in, out)"]
    calls += ["*m_label(n)"] * ("m_label(" in text)
    calls += ["(*in = m_category(n, s), 0)"] * ("m_category(" in text)
    (folder / "m.c").write_text(
        '#include "m.h"\nint start(m_input *in, m_output *out, int n, const char *s)'
        f"{{ return {' + '.join(calls)}; }}\n"
    )
    flags = ["-std=c99", "-Os", "-mthumb", "--specs=nano.specs", "-nostartfiles", "-fstack-usage"]
    link = ["-Wl,--gc-sections,-e,start", "-lm", "-o", "m"]
    tool("arm-none-eabi-gcc", *chip, *flags, "m.c", *link, cwd=folder)
    code, data, zeroed = map(int, tool("arm-none-eabi-size", folder / "m").split()[6:9])
    (frames,) = folder.glob("*.su")
    stack = sum(int(line.split()[-2]) for line in frames.read_text().splitlines())
    return size, code + data, data + zeroed + stack


@pytest.mark.parametrize("name", MAKERS)
def test_the_figures_are_close_upper_bounds(name, tmp_path):
    size, flash, ram = linked(case(name)[0], tmp_path, M4F)
    assert flash <= size.flash <= 1.05 * flash + 800
    assert ram <= size.ram <= ram + 1100


@pytest.mark.parametrize("name", ["classes", "floats", "curve", "glyphs"])
def test_a_chip_with_no_floating_point_unit(name, tmp_path):
    size, flash, _ = linked(case(name)[0], tmp_path, M0)
    assert flash <= size.flash + size.soft_float <= 1.15 * flash + 1000
