"""Run backprop from a checkout: `python cli.py train` is `backprop train`."""

import sys

if __name__ == "__main__":
    try:
        from backprop.cli import main
    except ModuleNotFoundError as error:
        sys.exit(f'{error.name} is not installed. In this folder, run: pip install ".[fast]"')
    main()
