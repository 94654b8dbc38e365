"""The emulated system as a SCPI instrument."""
