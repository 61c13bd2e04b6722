"""Files of format 1, with what they predicted when saved. Add to them; never remake them."""

import json
from pathlib import Path

import numpy as np
import pytest

import backprop as bp

MODELS = Path(__file__).with_name("models")


@pytest.mark.parametrize("name", ["arrays", "glyphs", "table-classes", "table-numbers", "curve"])
def test_a_saved_model_answers_as_it_did(name):
    model, then = bp.load(MODELS / f"{name}.npz"), json.loads((MODELS / f"{name}.json").read_text())
    np.testing.assert_allclose(model.outputs(then["data"]), then["outputs"], atol=1e-5)
    if model.labels:
        assert model.predict(then["data"]).tolist() == then["predictions"]
    else:
        np.testing.assert_allclose(model.predict(then["data"]), then["predictions"], rtol=1e-5)


def test_a_saved_run_goes_on_as_an_unbroken_one():
    resumed, unbroken = (
        bp.fit(resume=MODELS / "glyphs.npz", epochs=320),
        bp.fit(hidden=4, epochs=320),
    )
    np.testing.assert_allclose(resumed.network.parameters, unbroken.network.parameters, atol=1e-7)
