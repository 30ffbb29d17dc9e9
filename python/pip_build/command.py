#!python
"""The `anyrig` that pip installs. It becomes the program in the package, without importing the package."""

import importlib.util
import os
import signal
import sys

package = importlib.util.find_spec("anyrig")
if package is None or package.origin is None:
    sys.exit("anyrig: its Python package is gone; install it again")
signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
os.execv(os.path.join(os.path.dirname(package.origin), "anyrig"), sys.argv)
