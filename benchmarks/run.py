"""Time backprop beside its peers, and print the ratios. Run nothing else meanwhile."""

import argparse
import os
from importlib import import_module
from pathlib import Path

GROUPS = {
    "training": "headline untuned",
    "commands": "start_up sweep rprop estimator",
    "serving": "predicting reading",
    "tables": "tables other_tables",
}
HOMES = {name: module for module, names in GROUPS.items() for name in names.split()}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"of: {', '.join(HOMES)}; all by default"
    )
    parser.add_argument(
        "--data", type=Path, help="the folder of public data, which the tables need"
    )
    parser.add_argument("--only", default="", help="the training cases with this in their name")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(HOMES):
        parser.error(f"unknown group {min(unknown)}")
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # let BLAS use the whole processor
        os.environ.pop(name, None)
    for name in arguments.groups or HOMES:
        print(f"\n## {name}", flush=True)
        if HOMES[name] == "tables" and not arguments.data:
            print("Skipped: it needs --data.")
            continue
        try:
            getattr(import_module(HOMES[name]), name)(arguments)
        except ImportError as error:
            print(f"Skipped: {error}")
