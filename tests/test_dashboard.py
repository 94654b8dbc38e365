"""The live run on its own, and the page in a browser."""

import http.client
import re
import shlex
import shutil
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import numpy as np
import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id
from playwright.sync_api import expect, sync_playwright

import chipsim
from chipsim.sim.live import LiveRun
from chipsim.sim.request import Request
from chipsim.views.dashboard.controls import Controls
from chipsim.views.dashboard.series import Series

CHROMIUM = shutil.which("chromium")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
MARKUP = "<img src=x>"
PATIENCE_MS = 60_000


def live(task="xor", **options):
    return LiveRun(Request(task=task, **options))


@pytest.mark.parametrize(
    ("options", "changes", "fault"),
    [
        ({"rule": "boltzmann"}, {"anneal.noise": "3uA", "anneal.final_gain": "2"}, "open-node:3"),
        (
            {"board": "cascade", "layers": "2-34-1", "seed": 3},
            {"anneal.duration": "20us", "wiring.node_load": "2"},
            "stuck-neuron:33=-1",
        ),
        (
            {"board": "xor-boards"},
            {"capacitor.leakage": "50nA", "refresh.period": "20ms"},
            "leaky-capacitor:2,0=1uA",
        ),
        (
            {"board": "xor-boards", "rule": "boltzmann", "settings": {"adc.noise": "10mV"}},
            {"anneal.noise": "5V", "refresh.period": "off"},
            "stuck-neuron:3=+1",
        ),
    ],
)
def test_the_command_repeats_a_run_with_changes_and_a_fault(command, options, changes, fault):
    run, untouched = live(**options), live(**options)
    run.train(11)
    for name, value in changes.items():
        run.step_pattern()
        run.curve()
        run.change(name, value)
    run.train(25)
    run.inject(fault)
    run.train(59)
    run.step_pattern()
    untouched.train(60)
    (result,) = command([*shlex.split(run.command())[1:], "--json"]).lines
    assert result["warnings"] == []
    assert result["weights"] == run.weights().tolist() != untouched.weights().tolist()


@pytest.mark.parametrize("board", ["learning-chip", "xor-boards", "software"])
def test_the_eight_steps_clamp_the_pattern_and_only_the_last_changes_the_weights(board):
    run = live(board=board, rule="boltzmann")
    task, network = run.lesson.task, run.lesson.network
    for row in run.machine.controller.rule.rows(0, 6):
        before = run.weights().copy()
        for step in range(1, 9):
            run.step_once()
            signs = np.sign(run.states())
            assert run.step == step
            assert step < 2 or (signs[network.inputs] == task.inputs[row]).all()
            assert step < 6 or (signs[network.outputs] == task.targets[row]).all()
            assert step == 8 or (run.weights() == before).all()
    whole = chipsim.train("xor", board=board, rule="boltzmann", patterns=6)
    assert run.weights().tolist() == whole.weights


@pytest.mark.parametrize("board", ["learning-chip", "software"])
def test_a_trained_network_melts_and_then_freezes_in_an_anneal(board):
    run = live("replication:4", board=board)
    run.train(1000)
    run.step_pattern()
    volatility = run.presentation.volatility
    assert volatility.max() > 0.5 > 0.1 > volatility[-1]


def test_the_curve_averages_every_answer_of_an_open_burst():
    run = live()
    run.train(333)
    patterns, correct, _ = run.curve()
    whole = chipsim.train("xor", patterns=333).curve
    counts = np.diff([point["patterns"] for point in whole], prepend=0)
    expected = counts @ [point["percent_correct"] for point in whole]
    assert patterns[-1] == 333
    assert np.diff(patterns, prepend=0) @ correct == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("anneal.final_gain", "-1", "must be"),
        ("anneal.noise", "1uA", "no effect"),
        ("chip.tick", "50ns", "fixed at power-on"),
        ("anneal.duration", "1s", "the scope holds"),
    ],
)
def test_a_refused_setting_leaves_the_run_as_it_was(name, value, reason):
    run = live()
    run.train(10)
    with pytest.raises(chipsim.SpecError, match=reason):
        run.change(name, value)
    run.train(50)
    assert run.weights().tolist() == chipsim.train("xor", patterns=50).weights


def test_a_bus_error_ends_the_run_and_its_command_alike(command):
    run = live(board="cascade", layers="2-34-1")
    run.inject("dead-chip:1")
    for _ in range(2):
        with pytest.raises(chipsim.RunError, match="bus error: chip1"):
            run.train(5000)
    outcome = command(shlex.split(run.command())[1:])
    assert (outcome.status, outcome.err) == (3, f"error: {run.failure}\n")


def test_a_series_takes_seeds_in_turn_with_software_beside_each():
    series = Series(Request(task="xor", seed=4), with_software=True, runs=2, patterns=40)
    while not series.is_over:
        series.advance(0.01, 15)
    assert len(series.finished) == 1
    for run, board in zip(series.runs, ["learning-chip", "software"], strict=True):
        alone = chipsim.train("xor", board=board, seed=5, patterns=40)
        assert run.weights().tolist() == alone.weights


@pytest.mark.parametrize("widget", ["task", "board"])
def test_a_file_that_is_not_offered_is_refused(folder, widget):
    (folder / "mine.csv").write_text("a,b\n0,1\n1,0\n")
    (folder / "mine.toml").write_text('format = 1\nextends = "learning-chip"\n')
    controls = Controls({})
    getattr(controls, widget).value = {"task": "mine.csv", "board": "mine.toml"}[widget]
    with pytest.raises(chipsim.SpecError, match=widget):
        controls.series({})


def test_a_port_in_use_is_one_clear_error(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = command(f"serve --port {taken.getsockname()[1]}")
    assert outcome.status == 2
    assert "give another --port" in outcome.err


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "marks.csv").write_text("x,kind\n" + f"1,{MARKUP}\n5,$$b$$\n9,c\n" * 3)
    arguments = [sys.executable, "-m", "chipsim", "serve", "marks.csv", "--port", "0"]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[1]
        finally:
            server.terminate()


def test_the_server_is_on_loopback_and_refuses_other_origins(address):
    place = urlsplit(address)

    def handshake(origin):
        connection = http.client.HTTPConnection(place.netloc)
        headers = {
            "Origin": origin,
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": "A" * 22 + "==",
            "Sec-WebSocket-Protocol": f"bokeh, {generate_jwt_token(generate_session_id())}",
        }
        connection.request("GET", "/ws", headers=headers)
        status = connection.getresponse().status
        connection.close()
        return status

    assert place.hostname == "127.0.0.1"
    assert handshake(f"http://{place.netloc}") == 101
    assert handshake("http://elsewhere.invalid") == handshake("http://127.0.0.1:1") == 403


@pytest.fixture
def page(address):
    if CHROMIUM is None:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page, problems = browser.new_page(viewport={"width": 1366, "height": 768}), []
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda sent: address in sent.url or problems.append(sent.url))
        page.goto(address)
        yield page
        browser.close()
    assert problems == []


def press(page, button):
    page.locator(f".{button} button").click()


def enter(page, field, text):
    page.locator(f".{field} input").fill(text)
    page.locator(f".{field} input").press("Enter")


def test_a_user_runs_pauses_steps_changes_and_downloads(page, command, folder):
    status, message = page.locator(".status .bk-clearfix"), page.locator(".message .bk-clearfix")
    curve = (
        "[...Bokeh.documents[0].get_model_by_name('stage').references()]"
        ".find(model => model.name == 'curve of learning-chip').data.x.length"
    )
    enter(page, "patterns", "")
    press(page, "run")
    page.wait_for_function(f"{curve} > 1")
    page.wait_for_function(f"{curve} > {page.evaluate(curve)}")
    press(page, "run")
    expect(page.locator(".run button")).to_have_text("Run")

    press(page, "step")
    expect(status).to_contain_text("step 1 release outputs")
    patterns = int(re.search(r"([\d,]+) patterns", status.inner_text())[1].replace(",", ""))
    press(page, "step")
    expect(status).to_contain_text("step 2 present inputs")
    press(page, "pattern")
    expect(status).to_contain_text(f" {patterns + 1:,} patterns")

    enter(page, "value", MARKUP)
    press(page, "change")
    expect(message).to_contain_text(MARKUP)
    enter(page, "value", "3")
    press(page, "change")
    shown = page.locator(".command .bk-clearfix")
    expect(shown).to_contain_text("--set anneal.final_gain=3@")
    (result,) = command([*shlex.split(shown.inner_text())[1:], "--json"]).lines
    assert result["patterns"] == patterns + 1

    with page.expect_download() as download:
        press(page, "download")
    download.value.save_as(folder / "page.vcd")
    _, numbers = chipsim.read_trace("page.vcd")["controller.pattern"]
    assert numbers[0] == patterns + 1

    enter(page, "fault", "stuck-line:gpib.nrfd=1")
    press(page, "inject")
    press(page, "pattern")
    expect(message).to_contain_text("bus error")
    page.locator(".task select").select_option("marks.csv")
    expect(shown).to_contain_text("train marks.csv")
    press(page, "pattern")
    expect(status).to_contain_text(" 1 patterns")
    assert page.locator("img").count() == 0
