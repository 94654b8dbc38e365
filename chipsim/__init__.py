"""A cycle-level emulator of two analog learning machines."""
