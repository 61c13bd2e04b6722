"""Fetching MNIST, once, into the user's cache."""

import gzip
import hashlib
import io
import os
import sys
import zlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from platformdirs import user_cache_path

from backprop.errors import DataError
from backprop.files import log, replacing

MIRROR = "https://ossci-datasets.s3.amazonaws.com/mnist/"
# SHA-256 of the unpacked bytes, since mirrors pack the same bytes in different ways.
FILES = {
    "train-images-idx3-ubyte.gz": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "train-labels-idx1-ubyte.gz": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    "t10k-images-idx3-ubyte.gz": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "t10k-labels-idx1-ubyte.gz": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
}
LARGEST = 2**26  # bytes; the largest of the files unpacks to 47 MB
PATIENCE = 20  # seconds of silence from the server


def mnist() -> Path:
    """The folder that holds the four files, after downloading those that are missing."""
    folder = user_cache_path("backprop") / "mnist"
    mirror = os.environ.get("BACKPROP_MNIST_URL", MIRROR).rstrip("/")
    for name, digest in FILES.items():
        if (folder / name).exists() or (folder / name).with_suffix("").exists():
            continue
        log.info("Downloading %s/%s", mirror, name)
        try:
            packed = _fetch(f"{mirror}/{name}")
            with gzip.open(io.BytesIO(packed)) as file:
                if hashlib.sha256(file.read(LARGEST)).hexdigest() != digest:
                    raise ValueError("its hash is not MNIST's")
        except (OSError, HTTPException, EOFError, zlib.error, ValueError) as error:
            raise DataError(
                f"Could not download {name}: {getattr(error, 'reason', error)}.\n"
                f"Put MNIST's four IDX files in {folder}, or give their folder in place of `mnist`."
            ) from None
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / name) as kept:
            kept.write(packed)
    return folder


def _fetch(url: str) -> bytes:
    """Into memory: nothing reaches the disk until it is whole and checked."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

    columns = (BarColumn(24), DownloadColumn(), TransferSpeedColumn())
    bar = Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    )
    packed = bytearray()
    with urlopen(url, timeout=PATIENCE) as response, bar:
        task = bar.add_task("", total=int(response.headers.get("Content-Length", 0)) or None)
        while len(packed) < LARGEST and (piece := response.read(2**16)):
            packed += piece
            bar.update(task, completed=len(packed))
    return bytes(packed)
