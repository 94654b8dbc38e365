"""Whole machines: the Rig, training runs and their results."""
