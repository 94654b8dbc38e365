"""The state of the synapse and neuron boards, as records that the kernels work on.

A hold is a capacitor behind the D/A's multiplexer. First come the weights, sorted by the neuron
that they read; then a port for each neuron; then the gain control. A neuron's port is its output
while it is clamped, and otherwise is added at its summing node. After the neurons come their Elman
copies.
"""

import numpy as np

HOLD = np.dtype(
    [
        ("held_v", np.float64),  # at `held_ns`; it has drooped since
        ("held_ns", np.int64),
        ("droop_v_per_ns", np.float64),
        ("written_v", np.float64),  # the PC's copy, which refresh rewrites
        ("felt_v", np.float64),  # the voltage that the neurons' sums now count
        ("stuck_v", np.float64),  # NaN unless it is stuck
        ("gain_per_v", np.float64),  # of its multiplier
        ("source", np.int64),
        ("target", np.int64),
    ]
)

NEURON = np.dtype(
    [
        ("sum_v", np.float64),
        ("aim_v", np.float64),  # where the output was heading at the last step
        ("out_v", np.float64),
        ("offset_v", np.float64),  # its own and its multipliers'
        ("stuck_v", np.float64),  # NaN unless it is stuck
        ("first_link", np.int64),  # the weights that read it
        ("end_link", np.int64),
        ("clamped", np.int64),
        ("stirred", np.int64),  # its sum has changed, or its output has not caught up
    ]
)

WRITE = np.dtype([("start_ns", np.int64), ("hold", np.int64), ("volts", np.float64)])
QUEUED_WRITES = 64

CORE = np.dtype(
    [
        # The circuits' constants.
        ("links", np.int64),
        ("neurons", np.int64),
        ("range_v", np.float64),
        ("base_gain_per_v", np.float64),
        ("gain_v_per_decade", np.float64),
        ("slew_v_per_ns", np.float64),
        ("neuron_tau_ns", np.float64),
        ("charge_tau_ns", np.float64),
        ("unacquired", np.float64),  # the share of a step that is left after an acquisition
        ("hold_step_v", np.float64),
        ("glitch_v", np.float64),
        ("hold_noise_v", np.float64),
        ("dac_step_v", np.float64),
        ("adc_step_v", np.float64),
        ("adc_noise_v", np.float64),
        ("dac_settling_ns", np.int64),
        ("acquisition_ns", np.int64),
        ("conversion_ns", np.int64),
        ("stream", np.int64),
        # Refresh: slot n serves hold n % refreshed, at origin + n // refreshed periods + its place.
        ("refreshed", np.int64),
        ("period_ns", np.int64),  # 0 for off
        ("slot_gap_ns", np.int64),
        ("origin_ns", np.int64),
        ("remembered_periods", np.int64),  # after which a capacitor's past leaves no mark
        # The solver.
        ("step_ns", np.int64),
        ("step_decay", np.float64),
        ("tolerance_v", np.float64),
        ("droop_step_ns", np.int64),  # in which the leakiest capacitor loses the tolerance
        ("depth", np.int64),  # layers of a network that forgets its past; 0 if it has feedback
        ("sensitivity", np.float64),  # most volts at an output for one on a weight
        ("longest_wake_ns", np.int64),
        # Where things stand.
        ("time_ns", np.int64),
        ("drooped_ns", np.int64),
        ("quiet_ns", np.int64),  # when the last disturbance will have died away
        ("calm_ns", np.int64),  # before this, the outputs will stay as they are
        ("skipped", np.int64),  # time has been passed over, and the outputs are out of date
        ("first_stirred", np.int64),  # no neuron before this one is
        ("restless_steps", np.int64),
        ("gain_per_v", np.float64),
        ("slot", np.int64),  # the next one
        ("slot_ns", np.int64),
        ("writes_done", np.int64),
        ("writes_queued", np.int64),
        ("connected", np.int64),  # the hold that the D/A is charging, or -1
        ("refreshing", np.int64),
        ("connected_ns", np.int64),
        ("from_v", np.float64),
        ("to_v", np.float64),
        ("changes", np.int64),  # rows of a trace's buffer that are filled
    ]
)

PROBE = np.dtype(
    [("kind", np.int64), ("part", np.int64), ("signal", np.int64), ("last", np.float64)]
)
CAPACITOR, OUTPUT, CLAMPED, GAIN, REFRESHING, CONNECTED = range(6)
