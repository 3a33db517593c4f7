"""The server as an LTI 1.3 tool: launches from an LMS, its roster, and grades sent back to it."""
