"""What cascading costs the hardware, and how well it learns. Prints the tables of docs/cascade.md.

Run n has seed n and die n, and every impairment is on.
"""

import argparse
from pathlib import Path

import numpy as np
from common import Targets

import chipsim

RUNS, LONG_RUNS = 100, 10
ANNEALS_NS = (2000, 2500, 3000, 3500, 4000, 4500, 5000, 6000, 7000, 8000, 10_000, 15_000, 20_000)
FAST = {"anneal.duration": "10us"}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("heartbeats", nargs="?", type=Path, help="a folder with train.csv and test.csv")
heartbeats = parser.parse_args().heartbeats
targets = Targets()


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(*headings):
    print()
    row(*headings)
    print("|---" * len(headings) + "|")


def train(task, run=0, **options):
    return chipsim.train(task, board="cascade", seed=run, die=run, **options)


def fully_connected(neurons, patterns, settings):
    layers = (4, neurons - 9, 4)
    return train(
        "replication:4", layers=layers, connect="full", patterns=patterns, settings=settings
    )


def microseconds_a_pattern(result):
    training_s = result.hardware_seconds - result.hardware_seconds_by_step["setup"]
    return 1e6 * training_s / result.patterns


def time_against_size():
    table("Neurons", "Chips", "Synapses", "A pattern, us", "Connections a second")
    times_us = []
    for neurons in (32, 64, 128, 256, 512, 1024, 2048):
        result = fully_connected(neurons, 1024, FAST)
        times_us.append(microseconds_a_pattern(result))
        counts = (f"{count:,}" for count in (neurons, len(result.chips), result.synapses))
        row(*counts, f"{times_us[-1]:.1f}", f"{1e6 * result.synapses / times_us[-1]:.1e}")
    growth = times_us[-1] / times_us[0]
    targets.report(
        f"64 times the neurons take {growth:.2f} times as long (target 1.5)", growth < 1.5
    )


def works(chips, anneal_ns):
    """Say whether nine runs in ten converge."""
    settings = {
        "cascade.chips": chips,
        "cascade.placement": "spread",
        "anneal.duration": f"{anneal_ns}ns",
        "rule.budget": 2048,
    }
    failures, runs = 0, RUNS if chips <= 16 else LONG_RUNS
    for run in range(runs):
        failures += not train("replication:4", run, layers="4-23-4", settings=settings).converged
        if failures > runs // 10:
            return False
    return True


def shortest_anneal():
    table("Learning chips", "Shortest anneal, us")
    for chips in (1, 2, 4, 8, 16, 32):
        row(chips, next((f"{ns / 1000:g}" for ns in ANNEALS_NS if works(chips, ns)), "none"))


def buses():
    table("Neurons", "Set-up on GPIB, ms", "On VME", "A pattern on GPIB, us", "On VME")
    for neurons in (32, 64, 256, 1024):
        results = [
            fully_connected(neurons, 2048, FAST | {"bus.kind": kind}) for kind in ("gpib", "vme")
        ]
        row(
            f"{neurons:,}",
            *(f"{1e3 * result.hardware_seconds_by_step['setup']:,.2f}" for result in results),
            *(f"{microseconds_a_pattern(result):.1f}" for result in results),
        )


def learning_at_size():
    rules = ("mean-field", "boltzmann", "noise-gain")
    table("Network", "Anneal", *(f"`{rule}`" for rule in rules))
    for layers, connect in [("8-83-8", "layered"), ("8-47-8", "full"), ("8-111-8", "full")]:
        for duration in ("100us", "10us"):
            options = dict(layers=layers, connect=connect, settings={"anneal.duration": duration})
            scores = [
                [
                    train("replication:8", run, rule=rule, **options).percent_correct
                    for run in range(LONG_RUNS)
                ]
                for rule in rules
            ]
            row(f"{layers}, {connect}", duration, *(f"{np.mean(runs):.0f}" for runs in scores))


def real_data():
    scores = []
    for run in range(RUNS):
        result = train(
            heartbeats / "train.csv", run, test=heartbeats / "test.csv", layers="21-10-5"
        )
        scores.append(result.test_percent_correct)
    targets.report(
        f"heartbeats 21-10-5 on {', '.join(result.chips)}: mean {np.mean(scores):.1f}% on the test "
        f"file, deviation {np.std(scores):.1f} (target: mean 70%)",
        np.mean(scores) >= 70,
    )


time_against_size()
shortest_anneal()
buses()
learning_at_size()
if heartbeats:
    real_data()
targets.finish()
