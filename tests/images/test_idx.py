import gzip

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pages import idx_bytes, idx_folder

from backprop.errors import DataError, TooBigError
from backprop.images import idx

TWO_BY_THREE = b"\0\0\x08\x03" + b"\0\0\0\x01\0\0\0\x02\0\0\0\x03" + bytes([1, 2, 3, 4, 5, 255])


@pytest.mark.parametrize(("name", "pack"), [("a-idx3-ubyte", bytes), ("a.idx.gz", gzip.compress)])
def test_values_come_row_by_row(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(TWO_BY_THREE))
    assert idx.images(tmp_path / name).tolist() == [[[1, 2, 3], [4, 5, 255]]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TWO_BY_THREE[:-1], "cut short of the 6 values"),
        (TWO_BY_THREE + b"x", "runs past"),
        (TWO_BY_THREE[:9], "damaged or cut short"),
        (b"", "not an IDX file"),
        (gzip.compress(TWO_BY_THREE), "end its name in .gz"),
        (b"\0\0\x08\x03" + bytes(12), "empty"),
        (idx_bytes(np.ones(3, np.uint8)), "not pictures"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(DataError, match=f"bad .*{message}"):
        idx.images(tmp_path / "bad")


def test_an_absurd_header_is_refused_before_any_reading(tmp_path):
    (tmp_path / "big").write_bytes(b"\0\0\x08\x03" + b"\xff" * 12)
    with pytest.raises(TooBigError):
        idx.read(tmp_path / "big")


@settings(derandomize=True, max_examples=60, suppress_health_check=list(HealthCheck), deadline=None)
@given(place=st.integers(0, len(TWO_BY_THREE) - 1), value=st.integers(0, 255))
def test_a_changed_byte_changes_one_pixel_or_is_refused(tmp_path, place, value):
    content = bytearray(TWO_BY_THREE)
    content[place] = value
    (tmp_path / "file").write_bytes(content)
    if place < 16 and content != TWO_BY_THREE:
        with pytest.raises(DataError):
            idx.images(tmp_path / "file")
    else:
        assert idx.images(tmp_path / "file").tobytes() == content[16:]


def test_files_are_found_under_their_usual_spellings(tmp_path):
    for name in (
        "train-images.idx3-ubyte",
        "train-images.idx3-ubyte.gz",
        "x-test-images-idx3-ubyte",
    ):
        (tmp_path / name).touch()
    (tmp_path / "train-images-idx3-ubyte").mkdir()
    (tmp_path / "train-labels.idx1-ubyte").write_bytes(idx_bytes(np.array([4, 2], np.uint8)))
    assert idx.find(tmp_path, test=False).name == "train-images.idx3-ubyte"
    assert idx.find(tmp_path, test=True).name == "x-test-images-idx3-ubyte"
    assert idx.labels(idx.find(tmp_path, test=False), 2).tolist() == [4, 2]
    with pytest.raises(DataError, match=r"3 pictures, but .* has 2 labels"):
        idx.labels(idx.find(tmp_path, test=False), 3)
    with pytest.raises(DataError, match="Put x-test-labels-idx1-ubyte beside it"):
        idx.labels(idx.find(tmp_path, test=True), 2)


def test_training_files_never_stand_in_for_missing_test_files(tmp_path):
    (idx_folder(tmp_path) / "t10k-images-idx3-ubyte.gz").unlink()
    with pytest.raises(DataError, match="no IDX files of test images"):
        idx.find(tmp_path, test=True)
