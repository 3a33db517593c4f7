"""Job in, Observation out. Nothing here knows a right answer."""
