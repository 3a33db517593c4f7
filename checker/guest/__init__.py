"""Code that runs beside the student's. It reports values and never learns an answer."""

REQUEST = "#!check "  # a cell that starts so is the runner's question, as JSON
HEADLESS = "CHECK_HEADLESS"  # set in the environment of every kernel that we start
