import os
import signal
import sys

from wheelguard import program

# Python ignores these, and a program that it starts would inherit that.
for number in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(number, signal.SIG_DFL)
try:
    os.execve(program(), ["wheelguard", *sys.argv[1:]], {**os.environ, "WHEELGUARD_ACTIVE_PYTHON": sys.executable})
except OSError as error:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(3)
