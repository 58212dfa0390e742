"""The `frit` command, which is a C program inside the package."""

import os
import signal
import sys

from frit._library import NATIVE


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would too.
    os.execv(NATIVE / "bin/frit", ["frit", *sys.argv[1:]])


if __name__ == "__main__":
    main()
