import numpy as np
import pytest
from scipy import ndimage

from backprop.images import warping
from backprop.images.warping import Warp
from backprop.settings import DISTORTIONS


@pytest.mark.parametrize(("shape", "rows"), [((9, 7), 70), ((3, 6, 8), 5), ((2, 2), 600)])
def test_the_sparse_product_is_bilinear_interpolation(shape, rows):
    x = np.random.default_rng(0).random((rows, *shape), np.float32)
    warp = Warp(shape, DISTORTIONS)
    warped = warp(x.reshape(rows, -1), np.random.default_rng(1))
    count = {70: 32, 5: 5, 600: 38}[rows]
    sources = warp.sources(count, np.random.default_rng(1))
    expected = [
        ndimage.map_coordinates(channel, sources[:, row % count], order=1, mode="nearest")
        for row in range(rows)
        for channel in x[row].reshape(-1, *shape[-2:])
    ]
    assert warped.dtype == np.float32
    np.testing.assert_allclose(warped.ravel(), np.ravel(expected), atol=1e-5)


def moves(kind):
    """(2, warps, 21, 21): how far each pixel is fetched from."""
    return (
        Warp((21, 21), [kind]).sources(400, np.random.default_rng(0))
        - np.indices((21, 21))[:, None]
    )


def test_a_shift_moves_all_pixels_alike():
    shift = moves("shift")
    assert np.ptp(shift, axis=(2, 3)).max() < 1e-4
    assert np.abs(shift).max() == pytest.approx(warping.SHIFT * 21, rel=0.02)


def test_a_rotation_keeps_distances_from_the_centre():
    down, across = moves("rotation")[:, :, 10, 20]
    np.testing.assert_allclose(np.hypot(down, across + 10), 10, rtol=1e-5)
    assert np.abs(np.arctan2(down, across + 10)).max() == pytest.approx(warping.ROTATION, rel=0.02)


def test_a_scaling_stretches_along_the_axes():
    down, across = moves("scale")[:, :, 10, 20]
    assert np.abs(down).max() < 1e-4
    assert np.abs(across).max() == pytest.approx(10 * warping.SCALE, rel=0.02)


def test_an_elastic_warp_is_smooth_and_of_the_stated_size():
    elastic = moves("elastic")
    assert elastic.std() == pytest.approx(warping.ELASTIC * 21, rel=0.05)
    assert np.diff(elastic).std() < elastic.std() / 3
    assert abs(np.corrcoef(elastic[0, :, 0, 0], elastic[0, :, 20, 20])[0, 1]) < 0.2
