"""Where each device answers on its bus."""

import itertools
from collections.abc import Callable, Iterable, Mapping

from chipsim.errors import SpecError
from chipsim.spec.chips import Chip, ListedChip, chip_name

GENERATOR, ANALYZER, RACK = "generator", "analyzer", "rack"
CHIP_WINDOW, INSTRUMENT_WINDOW = 0x1_0000, 0x800_0000  # bytes of VME's A32 space


def on_gpib(whole: Callable[[str], int]) -> dict[str, int]:
    """Return the primary addresses. `whole` gives a setting's value."""
    addresses = {name: whole(f"gpib.{name}_address") for name in (RACK, GENERATOR, ANALYZER)}
    _refuse_overlap({name: range(at, at + 1) for name, at in addresses.items()}, "GPIB address {}")
    return addresses


def on_vme(
    whole: Callable[[str], int], chips: Iterable[Chip], listed: Iterable[ListedChip]
) -> dict[str, range]:
    """Return each device's window. A chip that is given no address has one from its number."""
    given = {row.chip: row.address for row in listed if row.address is not None}
    places = {
        name: (whole(f"vme.{name}_address"), INSTRUMENT_WINDOW) for name in (GENERATOR, ANALYZER)
    }
    for a, b in chips:
        usual = whole("vme.chip_address") + CHIP_WINDOW * (a * (a + 1) // 2 + b)
        places[chip_name(a, b)] = given.get((a, b), usual), CHIP_WINDOW
    windows = {name: range(base, base + size) for name, (base, size) in places.items()}
    _refuse_overlap(windows, "VME address {:#010x}")
    for name, window in windows.items():
        if window.start % CHIP_WINDOW or not 0 <= window.start < window.stop <= 2**32:
            raise SpecError(
                f"{name} is at VME address {window.start:#x}; use a multiple of {CHIP_WINDOW:#x} "
                f"from 0 to {2**32 - len(window):#x}"
            )
    return windows


def _refuse_overlap(windows: Mapping[str, range], wording: str) -> None:
    for lower, upper in itertools.pairwise(sorted(windows, key=lambda name: windows[name].start)):
        if windows[upper].start < windows[lower].stop:
            address = wording.format(windows[upper].start)
            raise SpecError(f"{lower} and {upper} both answer at {address}; move one of them")
