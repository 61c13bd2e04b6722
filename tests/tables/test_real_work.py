"""Tables with the quirks of real work."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import backprop as bp
from backprop import kinds
from backprop.settings import Settings


def made(rows=400):
    a, b = np.random.default_rng(0).normal(size=(2, rows))
    return pd.DataFrame({"a": a, "b": b, "y": a + b})


def codec_of(data, target="y", **options):
    return kinds.prepare(data, Settings.of(target=target, **options)).codec


def test_zip_codes_are_categories_with_or_without_their_zeros(folder):
    frame, random = made(), np.random.default_rng(1)
    places = random.integers(40, size=len(frame))
    frame["zip"] = [f"{501 + 337 * n:05d}" for n in places]
    frame["y"] = random.normal(size=40)[places]
    frame.to_csv("t.csv", index=False)
    model = bp.fit("t.csv", target="y", hidden=16, epochs=60)
    assert model.facts["test"]["rmse"] < 0.2 * model.facts["test"]["baseline"]
    np.testing.assert_array_equal(model.predict(pd.read_csv("t.csv")), model.predict("t.csv"))
    model = bp.fit(pd.read_csv("t.csv"), target="y", epochs=1)
    np.testing.assert_array_equal(model.predict(pd.read_csv("t.csv")), model.predict("t.csv"))


def test_labels_with_a_closing_full_stop_are_the_same_labels():
    plain = made().assign(y=lambda rows: np.where(rows.y > 0, ">50K", "<=50K"))
    stopped = plain.assign(y=plain.y + ".")
    for first, second in ((plain, stopped), (stopped, plain)):
        model = bp.fit(first, target="y", hidden=8, epochs=20)
        assert model.evaluate(second).accuracy == model.evaluate(first).accuracy > 0.9


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("store_id", "text"),
        ("StoreID", "text"),
        ("Postal Code", "text"),
        ("lines_of_code", "number"),
        ("paid", "number"),
        ("uv_index", "number"),
    ],
)
def test_which_names_are_codes(name, kind):
    assert codec_of(made().assign(**{name: np.arange(400) % 30})).columns[name] == kind


@pytest.mark.parametrize(
    ("name", "first", "task", "classes"),
    [
        ("fault_code", 700, None, 30),
        ("label", 0, None, 30),
        ("label", 18, None, 0),
        ("rings", 1, None, 0),
        ("fault_code", 700, "regress", 0),
    ],
)
def test_a_target_of_many_codes_is_classes(name, first, task, classes):
    frame = made().assign(**{name: first + np.arange(400) % 30})
    assert len(codec_of(frame, name, task=task).labels or ()) == classes


@pytest.mark.parametrize(
    ("name", "numbers", "copies", "kind"),
    [
        ("customer_id", [*range(500, 899), 507], 1, "unused"),
        ("id", range(400), 3, "unused"),
        ("customer", range(10_001, 10_401), 1, "unused"),
        ("year", range(1620, 2020), 1, "number"),
        ("price_index", np.arange(400) % 200, 1, "number"),
    ],
)
def test_ids_are_set_aside_though_some_repeat(name, numbers, copies, kind):
    frame = pd.concat([made().assign(**{name: numbers})] * copies)
    assert codec_of(frame).columns[name] == kind


@pytest.mark.parametrize("prices", [(9.99, 19.99, 29.99, 99.99), (0, 199, 299, 399, 999)])
def test_the_dearest_price_is_not_a_code_for_missing(prices):
    frame = made().assign(price=np.resize(prices, 400))
    assert [number.codes for number in codec_of(frame).encoding.numbers] == [(), (), ()]


def test_a_target_that_outweighs_the_table_is_named(run):
    frame = made()
    frame.to_csv("clean.csv", index=False)
    frame.loc[7, "y"] = 123456
    frame.to_csv("t.csv", index=False)
    assert "line 9: the y of 123456 outweighs" in run("train t.csv --target y", code=1).err
    assert "Left out 1 rows" in run("train t.csv --target y --epochs 1 --missing 123456").err
    run("train t.csv --target y --epochs 1 --missing nothing")
    assert "outweighs" not in run("train clean.csv --target y --epochs 1").err


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ("--validation ./t.csv", 2, "names the training file"),
        ("--test 0.001", 1, "holds out no row"),
        ("-o m.onnx", 2, "backprop export model.npz m.onnx"),
        ("--output-activation sigmoid", 2, "for classes"),
    ],
)
def test_options_that_would_mislead_are_refused(run, options, code, message):
    made(20).to_csv("t.csv", index=False)
    assert message in run(f"train t.csv --target y {options}", code=code).err


def test_habits_from_other_libraries_get_a_plain_answer():
    frame = made()
    x, y = frame[["a", "b"]], frame.y
    for data, options in (((x, y), {}), (x, {"target": y})):
        with pytest.raises(bp.SettingError, match="X and y apart"):
            bp.fit(data, **options)
    with pytest.raises(bp.SettingError, match="Save these rows to a file"):
        bp.fit(frame, target="y", validation=frame)
    with pytest.raises(bp.SettingError, match="target is for training"):
        bp.fit(frame, target="y", epochs=1).predict(frame, target="a")


def test_an_estimator_can_be_told_that_999_is_real():
    from backprop.sklearn import MLPRegressor

    x = made()[["a", "b"]]
    y = np.where(x.a > 0, 999, x.b)
    assert MLPRegressor(missing="nothing", hidden=16, epochs=40).fit(x, y).score(x, y) > 0.8


def test_a_dataframes_own_column_numbers_name_its_columns():
    values = np.random.default_rng(0).normal(size=(200, 4))
    values[:, 3] = 100 + values[:, 0]
    model = bp.fit(pd.DataFrame(values), target=3, hidden=8)
    for new in (pd.DataFrame(values), values[:, :3]):
        assert np.abs(model.predict(new) - values[:, 3]).mean() < 0.1


def test_a_label_spelled_anew_is_matched_and_named(run):
    Path("t.csv").write_text("x,y\n1.5,low\n2.5,high\n")
    Path("new.csv").write_text("x,y\n1.5,low.\n2.5,high.\n")
    run("train t.csv -o m.npz")
    result = run("evaluate m.npz new.csv --json")
    assert result.json["accuracy"] == 1
    assert "never seen the label 'low.', and takes it as 'low'" in result.err
    assert "not a workbook" in run("evaluate m.npz new.csv --sheet 2", code=2).err
