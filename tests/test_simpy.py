"""A user's controller as a SimPy process, against what SimPy's own documentation promises."""

import numpy as np
import pytest

import chipsim


def interrupt(_):
    raise KeyboardInterrupt


def failing_child(driver):
    yield driver.env.timeout(10)
    raise ValueError("the child failed")


@pytest.mark.parametrize(
    ("trouble", "raised"),
    [
        (lambda driver: driver.env.process(failing_child(driver)), ValueError),
        (lambda driver: driver.env.timeout(10).callbacks.append(interrupt), KeyboardInterrupt),
    ],
)
def test_a_controller_that_is_cut_off_does_not_come_back_in_the_next_call(trouble, raised):
    rig, reached = chipsim.Rig(), []
    rig.write_weights([[0, 5], [5, 0]])

    def controller(driver):
        trouble(driver)
        try:
            yield driver.wait("1us")
            reached.append("the end")
        finally:
            reached.append("the clean-up")

    with pytest.raises(raised):
        rig.run(controller)
    assert reached == ["the clean-up"]
    assert rig.read_weights()[0, 1] == 5
    assert reached == ["the clean-up"]


@pytest.mark.parametrize("delay", [1e6, 999_999.7, np.float64(1e6), np.int32(10**6)])
def test_time_stays_exact_after_a_timeout_that_is_no_int(delay):
    def controller(driver):
        yield driver.env.timeout(delay) | driver.env.timeout(float("inf"))
        yield driver.wait("3000d")
        yield driver.env.timeout(1)
        return driver.env.now

    assert chipsim.Rig().run(controller) == 3000 * 86_400 * 10**9 + 1_000_001


def test_a_helper_that_is_yielded_may_yield_steps_too():
    def helper(driver):
        yield driver.write_weights([[0, 3], [3, 0]])
        return (yield driver.read_weights())[0, 1]

    def controller(driver):
        return (yield helper(driver))

    assert chipsim.Rig().run(controller) == 3


def test_yielding_what_is_no_event_is_named():
    with pytest.raises(chipsim.SpecError, match="yielded '1ms'; yield a step"):
        chipsim.Rig().run(lambda _: (yield "1ms"))


def test_a_fault_due_as_a_wait_ends_has_come_when_the_controller_resumes():
    rig = chipsim.Rig(faults="stuck-line:gpib.dav=1@1ms")

    def controller(driver):
        yield driver.wait("999us")
        before = rig.probe("gpib.dav")
        yield driver.wait("1us")
        return before, rig.probe("gpib.dav")

    assert rig.run(controller) == (0, 1)
