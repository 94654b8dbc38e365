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


def test_a_cut_off_controller_takes_its_children_along_and_keeps_the_error():
    rig, reached = chipsim.Rig(), []

    def child(driver):
        yield driver.env.timeout(1000)
        reached.append("the child's end")

    def controller(driver):
        driver.env.process(child(driver))
        driver.env.process(failing_child(driver))
        try:
            yield from driver.wait("1us")
        finally:
            yield from driver.release()
            reached.append("past the clean-up")

    with pytest.raises(ValueError, match="the child failed"):
        rig.run(controller)
    rig.wait("1s")
    assert not reached


@pytest.mark.parametrize("board", ["learning-chip", "xor-boards"])
def test_a_process_woken_with_a_measuring_one_acts_at_its_own_time(board):
    rig = chipsim.Rig(board)
    rig.load("xor", rule="weight-perturbation", layers="2-2-1")
    trials = chipsim.Trials([[]] * 10)

    def measure(driver):
        return driver.measure(next(driver.examples(np.array([0]))), trials)

    rig.run(measure)
    began = rig.now
    rig.run(measure)
    half_ns = round((rig.now - began) / 2 * 1e9)

    def breaking(env, go):
        yield go
        yield env.timeout(half_ns)
        rig.inject("stuck-neuron:4=-1")

    def controller(driver):
        go = driver.env.timeout(100)
        driver.env.process(breaking(driver.env, go))
        yield go
        return (yield from measure(driver))

    is_stuck = rig.run(controller)[:, 0] < -0.98 * rig.machine.driver.full_scale
    assert not is_stuck[:4].any()
    assert is_stuck[6:].all()


@pytest.mark.parametrize("event", [lambda env: env.event(), lambda env: env.timeout(1e19)])
def test_waiting_for_ever_is_refused_and_takes_no_time(event):
    rig = chipsim.Rig()

    def controller(driver):
        yield event(driver.env)

    with pytest.raises(chipsim.SpecError, match="never comes"):
        rig.run(controller)
    assert rig.now == 0


def test_a_mask_is_not_taken_for_neurons_0_and_1():
    with pytest.raises(chipsim.SpecError, match="no neuron False"):
        chipsim.Rig().release(np.array([False, False, True]))
