"""The emulated hardware."""
