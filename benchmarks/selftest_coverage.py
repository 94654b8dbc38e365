"""How often the self-test names a random single fault, and whether it accuses healthy dies."""

import time

import numpy as np
from common import Targets, use_one_core

import chipsim
from chipsim.spec.faults import DATA_LINES, HANDSHAKE_LINES

TRIALS = 100
LEAST_SHARE = 0.95
SYSTEMS = [
    ("learning-chip", {"bus.kind": "gpib"}),
    ("learning-chip", {"bus.kind": "vme"}),
    ("cascade", {"bus.kind": "vme", "cascade.chips": 4}),
    ("cascade", {"bus.kind": "gpib", "cascade.chips": 4}),
    ("xor-boards", {}),
]
XOR_LINKS = ["2,0", "2,1", "2,5", "3,0", "3,1", "3,5", "4,2", "4,3", "4,5"]
random = np.random.default_rng()


def chip_faults(settings: dict) -> list[str]:
    """Return one random fault of each kind."""
    chips, bus = settings.get("cascade.chips", 1), settings["bus.kind"]
    low, high = sorted(random.choice(32 * chips, 2, replace=False))
    return [
        "dead-chip:" + "_".join(map(str, sorted({low // 32, high // 32}, reverse=True))),
        f"stuck-neuron:{random.integers(32 * chips)}={random.choice(['+1', '-1'])}",
        f"stuck-synapse:{high},{low}={random.integers(-15, 16)}",
        f"open-node:{random.integers(32 * chips)}",
        f"stuck-line:{random.choice(DATA_LINES[bus] + HANDSHAKE_LINES[bus])}={random.integers(2)}",
    ]


def boards_faults() -> list[str]:
    return [
        f"stuck-neuron:{random.integers(6)}={random.choice(['+1', '-1'])}",
        f"stuck-synapse:{random.choice(XOR_LINKS)}={random.uniform(-10, 10):.2f}",
        f"open-node:{random.integers(2, 5)}",
        f"leaky-capacitor:{random.choice(XOR_LINKS)}={3 * 10 ** random.uniform(0, 5):.2f}nA",
    ]


def found(board: str, settings: dict, faults: list[str]) -> list[str]:
    seed, die = random.integers(2**31, size=2).tolist()
    return chipsim.selftest(board, settings=settings, faults=faults, seed=seed, die=die).faults


def is_named(board: str, settings: dict, fault: str) -> bool:
    """It must be named alone. On the boards its value is a measurement, and is not compared."""
    names = found(board, settings, [fault])
    if board == "xor-boards":
        return [name.partition("=")[0] for name in names] == [fault.partition("=")[0]]
    return names == [fault]


def main() -> None:
    use_one_core()
    targets = Targets()
    for board, settings in SYSTEMS:
        system = " ".join([board, *(f"{name}={value}" for name, value in settings.items())])
        accused = sum(bool(found(board, settings, [])) for _ in range(TRIALS))
        seconds = chipsim.selftest(board, settings=settings).hardware_seconds
        targets.report(
            f"{system}: {accused} of {TRIALS} healthy dies accused; "
            f"{seconds:.3g} s of hardware time",
            accused == 0,
        )
        drawn = [chip_faults(settings) if settings else boards_faults() for _ in range(TRIALS)]
        for faults in zip(*drawn, strict=True):
            named = sum(is_named(board, settings, fault) for fault in faults)
            kind = faults[0].partition(":")[0]
            targets.report(f"  {kind}: {named} of {TRIALS} named", named >= LEAST_SHARE * TRIALS)
    began = time.process_time()
    largest = chipsim.selftest(settings={"cascade.chips": 64})
    targets.report(
        f"64 learning chips: {largest.hardware_seconds:.3g} s of hardware time, "
        f"{time.process_time() - began:.2g} s of CPU",
        largest.passed,
    )
    targets.finish()


if __name__ == "__main__":
    main()
