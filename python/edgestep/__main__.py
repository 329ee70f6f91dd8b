"""The `edgestep` command: the program that lies in this package takes over the process."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited.
    os.execv(Path(__file__).with_name("edgestep"), ["edgestep", *sys.argv[1:]])


if __name__ == "__main__":
    main()
