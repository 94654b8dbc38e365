"""How a network is wired on the synapse and neuron boards: which capacitor holds what."""

import numpy as np

from chipsim import units
from chipsim.errors import SpecError
from chipsim.spec.network import Network
from chipsim.spec.settings import Settings

XOR_NETWORK = Network((2, 2, 1), "layered", two_way=False)  # as the paper built it


class Harness:
    """Holds are numbered: weights by the neuron that they read, the neurons' ports, the gain."""

    def __init__(self, network: Network) -> None:
        self.network = network
        targets, sources = np.nonzero(network.links)
        feeds = network.feeds(targets, sources)
        order = np.argsort(feeds, kind="stable")
        self.targets, self.sources, self.feeds = targets[order], sources[order], feeds[order]
        self.hold_of_link = np.argsort(order)  # for links in the matrix's own order
        self.links = targets.size
        self.refreshed = _refreshed(network)
        self.gain_port = self.links + network.size

    def port(self, neuron: int) -> int:
        return self.links + neuron

    def check_bit_time(self, settings: Settings) -> None:
        """Refuse a pace of bits that the PC could not keep, now or after a timed change."""
        for stage in settings.stages() if settings.uses("rule.bit_time") else ():
            ns, network = stage.whole, self.network
            write_ns = ns("port.write_time") + ns("dac.settling_time")
            write_ns += ns("capacitor.acquisition_time")
            shortest_ns = (
                write_ns * len(network.inputs)
                + ns("rule.settle_time") * network.depth
                + (ns("port.read_time") + ns("adc.conversion_time")) * len(network.outputs)
            )
            if ns("rule.bit_time") < shortest_ns:
                raise SpecError(
                    f"rule.bit_time is {units.show_ns(ns('rule.bit_time'))}, too short to write a "
                    "bit, let it settle and convert the answer; "
                    f"use at least {units.show_ns(shortest_ns, 18)}, or lower rule.settle_time"
                )


def _refreshed(network: Network) -> int:
    return int(np.count_nonzero(network.links)) + len(network.inputs)  # and the training vector


def check_refresh(network: Network, settings: Settings) -> None:
    """Refuse a period that is too short, now or after a timed change."""
    capacitors = _refreshed(network)
    for stage in settings.stages():
        period_ns = stage.whole("refresh.period")
        slot_ns = stage.whole("dac.settling_time") + stage.whole("capacitor.acquisition_time")
        shortest_ns = 2 * slot_ns * capacitors
        if 0 < period_ns < shortest_ns:
            raise SpecError(
                f"refresh.period is {units.show_ns(period_ns)}, too short to serve "
                f"{capacitors:,} capacitors: each takes {units.show_ns(slot_ns)}, and the "
                "controller needs the D/A for as long between them; "
                f"use at least {units.show_ns(shortest_ns, 18)}, or off"
            )


def converter_step_v(settings: Settings, converter: str) -> float:
    """Return one step of the `dac` or the `adc`."""
    return 2 * settings.real("signal.range") / (1 << settings.whole(f"{converter}.bits"))
