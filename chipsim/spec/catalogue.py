"""Every setting there is. Their values are in the board files and in defaults.toml."""

from functools import partial

from chipsim.spec import rules
from chipsim.spec.chips import MAX_CHIPS
from chipsim.spec.network import MAX_NEURONS
from chipsim.spec.setting import Setting

MACHINES = CHIP, BOARDS, SOFTWARE = "learning-chip", "xor-boards", "software"
IMPAIRMENTS = ("mismatch", "leakage", "refresh-noise", "adc-noise", "wiring")
CASCADE_ONLY = ("cascade.", "wiring.")  # a board with these settings is a cascade

_ANNEALED = rules.of_family("annealed")
_PERTURBING = rules.of_family("perturbation")
_DESCENDING = rules.of_family("perturbation", "analytic")
_NOISY = ("boltzmann", "noise-gain")
_SHARPENED = ("mean-field", "noise-gain")

_real = partial(Setting, kind="real", machines=(CHIP,))
_whole = partial(Setting, kind="whole", machines=(CHIP,), low=1)
_choice = partial(Setting, kind="choice", machines=(CHIP,))
_time = partial(Setting, kind="time", machines=(CHIP,), unit="s", high=1)
_ticks = partial(_time, on_tick=True, low=1e-9)
_current = partial(_real, unit="A", high=1)
_gpib = partial(_time, only_with=("bus.kind", "gpib"))
_vme = partial(_time, only_with=("bus.kind", "vme"))
_gpib_address = partial(_gpib, kind="whole", unit="", low=1, high=30, fixed=True)
_vme_address = partial(_vme, kind="address", unit="", fixed=True)
_software = partial(_whole, machines=(SOFTWARE,), rules=_ANNEALED)
_rule = partial(_whole, machines=MACHINES)
_descent = partial(_real, machines=MACHINES, rules=_DESCENDING)
_ideal = partial(_real, machines=(SOFTWARE,), rules=_DESCENDING)
_boards = partial(_real, machines=(BOARDS,))
_volts = partial(_boards, unit="V", high=100)
_weight_volts = partial(_volts, unit_optional=True)
_delay = partial(_time, machines=(BOARDS,), low=1e-9)
_bits = partial(_whole, machines=(BOARDS,), low=2, high=24)
_schedule = partial(
    Setting,
    "anneal.schedule",
    "points of TIME:GAIN:NOISE, in place of the hold and the one ramp",
    "schedule",
    may_be_off=True,
    fixed=True,
    rules=_ANNEALED,
)
_UNSCHEDULED = ("anneal.schedule", None)

# fmt: off
_SETTINGS = [
    _time("chip.tick", "the emulator's time step", low=1e-9, high=1e-3, fixed=True),
    _whole("chip.neurons", "neurons on a chip", low=2, high=MAX_NEURONS, fixed=True),
    _whole("chip.weight_bits", "bits of a weight, without its sign", high=8, fixed=True),
    _current("chip.unit_current", "synapse current for one weight unit", low=1e-12),
    _whole("chip.full_scale_units", "weight units in the largest weight", high=1000, fixed=True),
    _time("chip.settling_time", "time constant of a summing node", low=1e-9),
    _time("chip.gain_slew_time", "least time for the gain to change tenfold", low=1e-9),
    _real("chip.noise_slew", "fastest change of the noise amplitude", unit="A/s", low=1e-6,
          rules=_NOISY),
    _real("chip.gain_range_exponent", "past one chip's fan-in, the gain falls and the first noise "
          "rises by this power of it", high=1, only_with=_UNSCHEDULED),
    _real("chip.noise_floor_exponent", "the last noise falls by this power of that factor", high=4,
          rules=_NOISY, only_with=_UNSCHEDULED),
    _real("neuron.supply", "a neuron's output runs from 0 V to this", unit="V", low=0.1, high=100,
          fixed=True),
    _current("neuron.reference_current", "a neuron gives tanh(gain x input / this)", low=1e-12,
             fixed=True),
    _real("synapse.linear_range", "span of input over which a synapse is linear", unit="V",
          low=0.1, high=100, fixed=True),
    _ticks("noise.clock", "period of the shift register's clock", rules=_NOISY),
    _choice("noise.register_bits", "length of the shift register", fixed=True, rules=_NOISY,
            choices=("15", "17", "23", "31")),
    _whole("noise.bits", "bits summed into each binomial sample", high=8, rules=_NOISY),
    _real("mismatch.synapse_gain", "sigma of a synapse's gain", high=1, impairment="mismatch"),
    _current("mismatch.neuron_offset", "sigma of a neuron's input offset", impairment="mismatch"),
    _ticks("anneal.duration", "length of step 3", high=10, rules=_ANNEALED, only_with=_UNSCHEDULED),
    _real("anneal.hold", "share of the anneal in which the controls reach their start", high=0.99,
          machines=(CHIP, BOARDS), rules=_ANNEALED, only_with=_UNSCHEDULED),
    _current("anneal.noise", "rms noise current at the start", rules=_NOISY,
             only_with=_UNSCHEDULED),
    _real("anneal.noise_fall", "factor by which the noise falls before it is cut", low=1, high=1e6,
          machines=(CHIP, BOARDS), rules=_NOISY, only_with=_UNSCHEDULED),
    _real("anneal.start_gain", "gain at the start", low=1e-6, high=1e3, rules=_SHARPENED,
          machines=(CHIP, BOARDS), only_with=_UNSCHEDULED),
    _real("anneal.final_gain", "gain at the end, and all through a noise anneal", low=1e-6,
          high=1e3, machines=(CHIP, BOARDS), rules=_ANNEALED, only_with=_UNSCHEDULED),
    _schedule(machines=(CHIP,), unit="A"),
    _ticks("step.release", "length of step 1"),
    _ticks("step.present", "length of step 2"),
    _ticks("step.latch", "length of steps 4 and 7", rules=_ANNEALED),
    _ticks("step.read", "length of step 5"),
    _ticks("step.teach", "length of step 6, without a second anneal", rules=_ANNEALED),
    _ticks("step.adjust", "length of step 8", rules=_ANNEALED),
    _whole("generator.burst", "patterns played for one command", high=65536, fixed=True),
    _whole("generator.bits", "resolution of an analog clamp", low=2, high=8, fixed=True),
    _whole("analyzer.bits", "resolution of a state reading", high=8, fixed=True),
    _time("analyzer.averaging_time", "time over which volatility averages a state", low=1e-9),
    _choice("bus.kind", "the bus to the controller", choices=("gpib", "vme"), fixed=True),
    _time("bus.latency", "delay before each message; by default that of the bus in use"),
    _gpib("gpib.latency", "delay before each message"),
    _gpib("gpib.settling_time", "data lines settle before DAV", low=1e-9),
    _gpib("gpib.handshake_time", "rest of a byte's handshake", low=6e-9),
    _gpib_address("gpib.rack_address", "of all the chips"),
    _gpib_address("gpib.generator_address", "of the data generator"),
    _gpib_address("gpib.analyzer_address", "of the data analyzer"),
    _vme("vme.latency", "delay before each transfer"),
    _vme("vme.address_setup", "address lines settle before AS", low=1e-9),
    _vme("vme.cycle_time", "a single cycle, or the first of a block", low=8e-9),
    _vme("vme.block_cycle_time", "each further word of a block", low=8e-9),
    _vme("vme.block_from", "bytes from which a transfer goes in blocks", kind="whole", unit="",
         low=1, high=2**24, may_be_off=True),
    _vme("vme.timeout", "wait for DTACK before BERR", low=1e-9),
    _vme_address("vme.generator_address", "of the data generator"),
    _vme_address("vme.analyzer_address", "of the data analyzer"),
    _vme_address("vme.chip_address", "of the first chip; the others follow"),
    _whole("cascade.chips", "learning chips", high=MAX_CHIPS, may_be_off=True, off_word="auto",
           fixed=True),
    _choice("cascade.placement", "fill chips in turn, or deal neurons out to all of them",
            choices=("packed", "spread"), fixed=True),
    _real("wiring.node_load", "capacitance that each further chip adds to a summing node", high=100,
          impairment="wiring"),
    _time("wiring.delay", "of a neuron's voltage on its way to another chip", high=1e-4, fixed=True,
          impairment="wiring"),
    _time("wiring.strobe_skew", "most by which a chip's latches close early", high=1e-4, fixed=True,
          impairment="wiring"),

    _volts("signal.range", "signals and weights span +- this", low=0.1, fixed=True),
    _boards("capacitor.capacitance", "holds a weight or an input", unit="F", low=1e-13, high=1),
    _boards("capacitor.leakage", "current that drains it toward 0 V", unit="A", high=1,
            impairment="leakage"),
    _boards("capacitor.resistance", "through which the D/A charges it", unit="Ohm", low=1e-3,
            high=1e9),
    _delay("capacitor.acquisition_time", "for which the D/A charges it", fixed=True),
    _boards("capacitor.injected_charge", "left on it as the switch opens: the hold step", unit="C",
            high=1e-6, impairment="refresh-noise"),
    _delay("refresh.period", "in which every capacitor is rewritten once", high=1e7,
           may_be_off=True),
    _volts("refresh.glitch", "rms kick as the multiplexer closes", impairment="refresh-noise"),
    _volts("refresh.noise", "rms noise of the D/A that a capacitor keeps",
           impairment="refresh-noise"),
    _bits("dac.bits", "resolution of the D/A"),
    _delay("dac.settling_time", "before the multiplexer closes", low=0, fixed=True),
    _bits("adc.bits", "resolution of the A/D"),
    _volts("adc.noise", "rms noise of a reading", impairment="adc-noise"),
    _delay("adc.conversion_time", "for one reading"),
    _whole("adc.weight_readings", "readings averaged to measure a capacitor", machines=(BOARDS,),
           high=1024),
    _delay("port.write_time", "for the PC to send an address and a value", low=0),
    _delay("port.read_time", "for the PC to start a conversion and fetch it", low=0),
    _boards("neuron.gain", "a neuron gives range x tanh(gain x volts summed)", low=1e-6, high=1e3),
    _volts("neuron.gain_control", "at the gain port, for a tenfold gain", low=0.1),
    _delay("neuron.settling_time", "time constant of a neuron"),
    _boards("neuron.slew", "fastest change of a neuron's output", unit="V/s", low=1, high=1e15),
    _delay("neuron.continuous_time", "time constant of a neuron in a continuous network",
           connects=("continuous",)),
    _boards("mismatch.synapse_gain", "sigma of a multiplier's gain", high=1, impairment="mismatch"),
    _volts("mismatch.synapse_offset", "sigma of a multiplier's offset", impairment="mismatch"),
    _volts("mismatch.neuron_offset", "sigma of a neuron's input offset", impairment="mismatch"),
    _boards("mismatch.leakage", "sigma of the logarithm of a capacitor's leakage", high=3,
            impairment="mismatch"),
    _whole("solver.steps", "the emulator's steps in a neuron's time constant", machines=(BOARDS,),
           high=1000),
    _volts("solver.tolerance", "changes smaller than this are not followed", low=1e-9, high=1),
    _delay("anneal.duration", "the waits of an anneal, between its writes", rules=_ANNEALED,
           only_with=_UNSCHEDULED),
    _whole("anneal.steps", "settings of gain and noise in an anneal", machines=(BOARDS,),
           high=10000, rules=_ANNEALED),
    _volts("anneal.noise", "rms noise at a neuron's port at the start", rules=_NOISY,
           only_with=_UNSCHEDULED),
    _schedule(machines=(BOARDS,), unit="V"),

    _software("chip.weight_bits", "bits of a weight, without its sign", high=8, fixed=True),
    _software("chip.full_scale_units", "weight units in the largest weight", high=1000, fixed=True),
    _software("software.steps", "temperatures in an anneal", high=1000),
    _software("software.cooling", "divides the temperature at each step", kind="real", high=1000),
    _software("software.temperature", "first temperature, in weight units", kind="real", low=1e-6,
              high=1e9),
    _software("software.mean_field_sweeps", "sweeps at each temperature without noise", high=10000,
              rules=("mean-field",)),
    _software("software.noisy_sweeps", "sweeps at each temperature with noise", high=10000,
              rules=_NOISY),
    _ideal("software.neuron_relaxation", "share of the way that a neuron moves in a step", low=1e-6,
           high=1, connects=("recurrent", "full")),
    _ideal("software.error_relaxation", "the same for Pineda's errors", low=1e-6, high=1,
           rules=("recurrent-backprop",)),
    _ideal("software.stability", "a relaxation ends when nothing moves by more", low=1e-300, high=1,
           connects=("recurrent", "full")),
    _ideal("software.most_steps", "or after this many steps", kind="whole", low=1, high=1e6,
           connects=("recurrent", "full")),
    _ideal("software.time_constant", "of a continuous neuron, in bits", low=1e-3, high=1e3,
           connects=("continuous",)),
    _ideal("software.steps_a_bit", "steps of a continuous network", kind="whole", low=1, high=1e4,
           connects=("continuous",)),
    _ideal("software.runaway_weight", "a weight past this ends the run as diverged", high=1e100),

    _rule("rule.budget", "patterns after which a run that has not converged stops", high=1e15),
    _rule("rule.check_period", "patterns between looks at whether to stop", high=1e15),
    _rule("rule.initial_weight", "initial weights are drawn evenly within +- this", kind="real",
          low=0, high=1000, machines=(CHIP, SOFTWARE)),
    _weight_volts("rule.initial_weight", "initial weights are drawn evenly within +- this"),
    _rule("rule.decay_period", "patterns between steps of all weights toward zero",
          low=0, high=2**32 - 1, may_be_off=True, rules=_ANNEALED),
    _rule("rule.input_span", "standard deviations of an analog input that fill the range",
          kind="real", low=0.01, high=100),
    _descent("rule.learning_rate", "step for a unit of gradient; under an annealed rule, volts",
             high=1e100, rules=()),
    _descent("rule.rate_fall", "patterns over which the rate falls to 2%", kind="whole", low=1,
             high=1e15, may_be_off=True),
    _descent("rule.momentum", "share of the last step that is added to the next", high=0.9999),
    _descent("rule.mode", "update after each pattern, or by the mean over an epoch", kind="choice",
             choices=("online", "batch")),
    _descent("rule.perturbation", "size of a nudge", rules=_PERTURBING, machines=(CHIP, SOFTWARE)),
    _weight_volts("rule.perturbation", "size of a nudge", rules=_PERTURBING),
    _descent("rule.difference", "a nudge up, or half a nudge each way", kind="choice",
             choices=("forward", "central"), rules=_PERTURBING),
    _descent("rule.target_level", "targets, as a share of the outputs' range", low=0.01, high=1),
    _descent("rule.target_error", "converged below this mean square error; V^2 on the boards",
             may_be_off=True),
    _descent("rule.sensitivity", "converged when no output is further from its target",
             may_be_off=True),
    _ideal("rule.neuron", "the neurons' curve", kind="choice", choices=("tanh", "logistic"),
           fixed=True),
    _real("rule.gain", "of the chip's neurons", low=1e-6, high=1e3, rules=_PERTURBING),
    _ticks("rule.settle_time", "wait before a reading", rules=_PERTURBING),
    _delay("rule.settle_time", "wait before a reading, for each layer", low=0),
    _delay("rule.bit_time", "from one bit of a sequence to the next", rules=_PERTURBING),
]
# fmt: on

# One name can have another unit on another machine.
CATALOGUES = {m: {s.name: s for s in _SETTINGS if m in s.machines} for m in MACHINES}
