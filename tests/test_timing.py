"""Hardware time, as it is reported."""

import pytest
from support import ANNEALS, FAST

import chipsim


def microseconds_a_pattern(result):
    seconds = result.hardware_seconds_by_step
    return [1e6 * seconds[step] / result.patterns for step in "12345678"]


@pytest.mark.parametrize(
    ("task", "layers", "connect"),
    [
        ("xor", None, None),
        ("parity:6", "6-12-1", "direct"),
        ("replication:8", "8-15-8", "full"),
        ("replication:4", "4-4-4", "recurrent"),
    ],
)
@pytest.mark.parametrize("rule", ANNEALS)
def test_a_pattern_takes_10_to_12_and_a_half_microseconds(rule, task, layers, connect):
    result = chipsim.train(
        task, rule=rule, layers=layers, connect=connect, patterns=100, settings=FAST
    )
    assert 10 <= sum(microseconds_a_pattern(result)) <= 12.5


def test_each_step_takes_its_own_time():
    lengths = {"release": 1, "present": 2, "latch": 4, "read": 5, "teach": 6, "adjust": 8}
    settings = {f"step.{name}": f"{length}us" for name, length in lengths.items()}
    result = chipsim.train("xor", patterns=10, settings=settings)
    assert microseconds_a_pattern(result) == pytest.approx([1, 2, 100, 4, 5, 6, 4, 8])


@pytest.mark.parametrize("connect", ["layered", "direct", "full", "recurrent"])
def test_a_deep_network_anneals_again_in_step_6(connect):
    result = chipsim.train("xor", layers="2-3-3-1", connect=connect, patterns=10, settings=FAST)
    assert microseconds_a_pattern(result)[5] == pytest.approx(10)


def test_the_accounts_add_up_to_the_clock():
    result = chipsim.train("xor", settings=FAST)
    accounts = result.hardware_seconds_by_step
    assert set(accounts) == {*"12345678", "setup", "bus", "check"}
    assert min(accounts.values()) > 0
    assert sum(accounts.values()) == pytest.approx(result.hardware_seconds)
    assert result.hardware_seconds == result.rig.now


@pytest.mark.parametrize("milliseconds", [20, 30], ids=["in a burst", "between bursts"])
def test_a_duration_ends_at_the_first_pattern_boundary_after_it(milliseconds):
    result = chipsim.train("xor", duration=f"{milliseconds}ms", settings=FAST)
    shorter, same = (
        chipsim.train("xor", patterns=result.patterns - less, settings=FAST) for less in (1, 0)
    )
    assert result.stopped_by == "duration"
    assert shorter.hardware_seconds < milliseconds / 1000 <= result.hardware_seconds
    assert (same.weights, same.hardware_seconds) == (result.weights, result.hardware_seconds)


@pytest.mark.parametrize(("duration", "reason"), [("1s", "patterns"), ("20ms", "duration")])
def test_with_two_limits_the_first_one_stops_the_run(duration, reason):
    assert chipsim.train("xor", patterns=500, duration=duration).stopped_by == reason


def test_a_run_that_does_not_converge_stops_at_its_budget():
    settings = FAST | {"rule.budget": 1500}
    result = chipsim.train("xor", layers="2-1", settings=settings)  # XOR needs a hidden layer
    assert (result.patterns, result.stopped_by, result.converged) == (1500, "budget", False)


@pytest.mark.parametrize(("latency_us", "byte_us"), [(1000, 1), (0, 1), (20, 3)])
def test_a_message_costs_its_latency_and_a_handshake_for_each_byte(latency_us, byte_us):
    settings = {"bus.latency": f"{latency_us}us", "gpib.handshake_time": f"{byte_us - 0.5}us"}
    rig = chipsim.Rig(settings=settings)
    rig.write_weights([[0] * 32] * 32)
    written_us = latency_us + (3 + 4 + 2 * 496) * byte_us
    assert rig.now == pytest.approx(written_us * 1e-6)
    rig.read_states()
    read_us = 2 * latency_us + (3 + 7 + 3 + 32) * byte_us
    assert rig.now == pytest.approx((written_us + read_us) * 1e-6)


def test_software_has_no_hardware_time():
    result = chipsim.train("xor", board="software", patterns=10)
    assert (result.hardware_seconds, result.hardware_seconds_by_step) == (None, None)


def test_a_duration_that_setting_up_uses_up_gets_a_warning():
    result = chipsim.train("xor", duration="1ms")
    assert result.patterns == 0
    assert "no time to train" in result.warnings[0]
