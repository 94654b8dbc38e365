"""Signals, and the waveform files that record them."""
