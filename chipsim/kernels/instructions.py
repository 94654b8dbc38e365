"""The instructions that a data generator plays, as the kernels see them."""

import numpy as np

RELEASE, CLAMP, RAMP, LATCH, CAPTURE, ADJUST = range(6)
INPUTS, OUTPUTS = range(2)  # operands of RELEASE and CLAMP
STUDENT, TEACHER = range(2)  # operands of LATCH; that of ADJUST is the decay period, or 0

INSTRUCTION = np.dtype(
    [
        ("operation", np.int64),
        ("step", np.int64),  # which of the paper's eight steps it belongs to
        ("operand", np.int64),
        ("ticks", np.int64),  # sweeps, in the software simulator
        # A RAMP sets the controls' targets, and multiplies them by the ratios at each tick.
        ("gain", np.float64),
        ("gain_ratio", np.float64),
        ("noise", np.float64),
        ("noise_ratio", np.float64),
    ]
)
