"""Every setting there is. Their values are in the board files and in defaults.toml."""

from functools import partial

from chipsim.spec import rules
from chipsim.spec.network import MAX_NEURONS
from chipsim.spec.setting import Setting

MACHINES = CHIP, SOFTWARE = "learning-chip", "software"
IMPAIRMENTS = ("mismatch",)

_ANNEALED = rules.of_family("annealed")
_NOISY = ("boltzmann", "noise-gain")
_SHARPENED = ("mean-field", "noise-gain")

_real = partial(Setting, kind="real", machines=(CHIP,))
_whole = partial(Setting, kind="whole", machines=(CHIP,), low=1)
_choice = partial(Setting, kind="choice", machines=(CHIP,))
_time = partial(Setting, kind="time", machines=(CHIP,), unit="s", high=1)
_ticks = partial(_time, on_tick=True, low=1e-9)
_current = partial(_real, unit="A", high=1)
_software = partial(_whole, machines=(SOFTWARE,), rules=_ANNEALED)
_rule = partial(_whole, machines=MACHINES)

# fmt: off
_SETTINGS = [
    _time("chip.tick", "the emulator's time step", low=1e-9, high=1e-3, fixed=True),
    _whole("chip.neurons", "neurons on a chip", low=2, high=MAX_NEURONS, fixed=True),
    _whole("chip.weight_bits", "bits of a weight, without its sign", high=8, fixed=True,
           machines=(CHIP, SOFTWARE)),
    _current("chip.unit_current", "synapse current for one weight unit", low=1e-12),
    _whole("chip.full_scale_units", "weight units in the largest weight", high=1000, fixed=True,
           machines=(CHIP, SOFTWARE)),
    _time("chip.settling_time", "time constant of a summing node", low=1e-9),
    _time("chip.gain_slew_time", "least time for the gain to change tenfold", low=1e-9),
    _real("chip.noise_slew", "fastest change of the noise amplitude", unit="A/s", low=1e-6,
          rules=_NOISY),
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
    _ticks("anneal.duration", "length of step 3", high=10),
    _real("anneal.hold", "share of the anneal in which the controls reach their start", high=0.99),
    _current("anneal.noise", "rms noise current at the start", rules=_NOISY),
    _real("anneal.noise_fall", "factor by which the noise falls before it is cut", low=1, high=1e6,
          rules=_NOISY),
    _real("anneal.start_gain", "gain at the start", low=1e-6, high=1e3, rules=_SHARPENED),
    _real("anneal.final_gain", "gain at the end, and all through a noise anneal", low=1e-6,
          high=1e3),
    _ticks("step.release", "length of step 1"),
    _ticks("step.present", "length of step 2"),
    _ticks("step.latch", "length of steps 4 and 7"),
    _ticks("step.read", "length of step 5"),
    _ticks("step.teach", "length of step 6, without a second anneal"),
    _ticks("step.adjust", "length of step 8"),
    _whole("generator.burst", "patterns played for one command", high=65536, fixed=True),
    _whole("generator.bits", "resolution of an analog clamp", low=2, high=8, fixed=True),
    _whole("analyzer.bits", "resolution of a state reading", high=8, fixed=True),
    _time("analyzer.averaging_time", "time over which volatility averages a state", low=1e-9),
    _choice("bus.kind", "the bus to the controller", choices=("gpib",), fixed=True),
    _time("bus.latency", "delay before each message"),
    _time("gpib.settling_time", "data lines settle before DAV", low=1e-9,
          only_with=("bus.kind", "gpib")),
    _time("gpib.handshake_time", "rest of a byte's handshake", low=6e-9,
          only_with=("bus.kind", "gpib")),
    _software("software.steps", "temperatures in an anneal", high=1000),
    _software("software.cooling", "divides the temperature at each step", kind="real", high=1000),
    _software("software.temperature", "first temperature, in weight units", kind="real", low=1e-6,
              high=1e9),
    _software("software.mean_field_sweeps", "sweeps at each temperature without noise", high=10000,
              rules=("mean-field",)),
    _software("software.noisy_sweeps", "sweeps at each temperature with noise", high=10000,
              rules=_NOISY),
    _rule("rule.budget", "patterns after which a run that has not converged stops", high=1e15),
    _rule("rule.check_period", "patterns between looks at whether to stop", high=1e15),
    _rule("rule.initial_weight", "initial weights are drawn evenly within +- this", kind="real",
          low=0, high=1000),
    _rule("rule.decay_period", "patterns between steps of all weights toward zero; 0 for never",
          low=0, high=2**32 - 1, may_be_off=True, rules=_ANNEALED),
    _rule("rule.input_span", "standard deviations of an analog input that fill the range",
          kind="real", low=0.01, high=100),
]
# fmt: on

SETTINGS = {setting.name: setting for setting in _SETTINGS}
