"""Code that runs beside the student's. It reports values, and never learns a right one."""

from typing import Any

REQUEST = "check_request"  # the type of our own messages to a kernel, which travel beside those that run cells
HEADLESS = "CHECK_HEADLESS"  # set in the environment of every kernel that we start
SETTINGS_FILE = "settings.json"  # in the folder where `python -m checker.kernel` starts

# In the sandbox.
MAX_FILE_BYTES = 256 * 2**20
MAX_OPEN_FILES = 1024

Report = dict[str, Any]  # what a kernel says about itself; the other side checks it against run/recorder.py
