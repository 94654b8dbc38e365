"""The SCPI instrument: its grammar and status by the standards, its machine against a Rig."""

import contextlib
import re
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pyvisa.util import from_ieee_block, to_ieee_block

import chipsim
from chipsim.interop.scpi.device import COMMANDS
from chipsim.interop.scpi.framing import Framer, Message
from chipsim.interop.scpi.instrument import Instrument

MANUAL = (Path(__file__).parents[1] / "docs/instrument.md").read_text(encoding="utf-8")


class Bench:
    """An instrument without its socket."""

    def __init__(self, *board, **options):
        self.instrument, self.framer = Instrument(*board, **options), Framer()

    def send(self, data):
        return b"".join(map(self.instrument.execute, self.framer.feed(data + b"\n")))

    def ask(self, text):
        reply = self.send(text.encode()).decode().removesuffix("\n")
        assert self.send(b"SYST:ERR?") == b'0,"No error"\n'
        return reply

    def numbers(self, text):
        return [float(number) for number in re.split("[,;]", self.ask(text))]

    def errors(self):
        return [int(self.send(b"SYST:ERR?").split(b",")[0]) for _ in range(self.error_count())]

    def error_count(self):
        return int(self.send(b"SYST:ERR:COUN?"))


@pytest.fixture
def bench():
    return Bench()


def block(numbers, datatype="f", is_big_endian=True):
    return to_ieee_block(list(numbers), datatype, is_big_endian)


# Grammar


@pytest.mark.parametrize(
    "query", ["SYST:ERR?", "system:error?", ":SyStEm:ErR:nExT?", " \tSYST:ERROR:NEXT? \r"]
)
def test_short_and_long_forms_in_any_case_are_one_command(bench, query):
    assert bench.ask(query) == '0,"No error"'


def test_a_header_goes_on_from_the_last_path_which_common_commands_leave_alone(bench):
    assert bench.ask("STAT:OPER:ENAB #H11;*OPC?;ENAB?;:STAT:PRES;OPER:ENAB?") == "1;17;0"
    assert bench.send(b"SYST:VERS?;SYST:VERS?;*OPC?") == b"1999.0\n"
    assert bench.errors() == [-113]


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("2", 2), ("1.5 MS", 1.5e-3), ("+.5e+1us", 5e-6), ("1 E -3", 1e-3), ("2min", 120),
     ("1KS", 1e3), ("1e-6MAS", 1)],
)  # fmt: skip
def test_a_time_takes_a_suffix(bench, written, seconds):
    assert bench.numbers(f"TIME:WAIT {written};NOW?") == [seconds]


@pytest.mark.parametrize(
    ("message", "number"),
    [
        (b"\xff\xfe", -102), (b"*ESE 1,", -102), (b";;", -102), (b"*ESE 1 2", -103),
        (b"*ESE 'a'", -104), (b"*ESE #11\n", -104), (b"*ESE 1,2", -108), (b"*ESE", -109),
        (b"ABCDEFGHIJKLM", -112), (b"SYSTE:ERR?", -113), (b"*IDN", -113),
        (b"*ESE 1e32001", -123), (b"*ESE " + b"1" * 256, -124), (b"TIME:WAIT 1V", -131),
        (b"*ESE 1S", -138), (b"TASK 'xor", -151), (b"WEIG #0abc", -161), (b"WEIG #3", -161),
        (b"WEIG #13abc", -161), (b"STEP:ANN", -221), (b"BURS 5", -221), (b"*ESE 256", -222),
        (b"*ESE 1e32000", -222), (b"BURS 100001", -222), (b"WEIG? 33", -222),
        (b"WEIG 0,1,1", -224), (b"WEIG 0,99,99,0", -224), (b"WEIG 1e999", -224),
        (b"NEUR:CLAM 32,1", -222), (b"FORM REAL,48", -224), (b"FORM:BORD BACK", -224),
        (b"TIME:WAIT -1", -222), (b"TIME:WAIT 1e9999", -222), (b"SETT 'chip.tick',1NS", -224),
        (b"TASK 'xor','nonsense'", -224), (b"TASK 'xor','','3-3-3'", -224),
        (b"WEIG " + block([0, 1, 1, 0], is_big_endian=False), -224), (b"MEAS:VOLT? 0", -241),
        (b"BOGUS! #16\n*RST\n", -111), (b"TASK'xor'", -111), (b"*ESE #Q19", -121),
        (b"*ESE #HG", -121), (b"*ESE -", -121), (b"TIME:WAIT 1 M.S-2", -131),
        (b"TIME:WAIT 1S/S", -131), (b"TIME:WAIT 1ABCDEFGHIJKLS", -134), (b"*ESE (1+2)", -178),
        (b"FORM ABCDEFGHIJKLM", -144), (b"TIME:WAIT DEF", -224), (b"NEUR:CLAM 0,1.1", -222),
        (b"SETT 'anneal.duration',20S", -222), (b"SETT 'bus.kind',MAX", -224),
        (b"SETT 'chip.noise_slew',MAX", -224),
        pytest.param(b"*RST;" * 14_000 + b"WEIG #16\n*RST\n", -363, id="long line"),
    ],
)  # fmt: skip
def test_a_bad_message_gives_its_standard_error_and_changes_nothing(bench, message, number):
    before = bench.ask("WEIG 0,3,3,0;:TIME?")
    assert bench.send(message) == b""
    assert bench.errors() == [number]
    assert bench.ask("TIME?;:WEIG? 2") == f"{before};0,3,3,0"


def test_an_oversized_block_is_refused_at_its_header_and_skipped(bench):
    size = 2**26 + 1
    assert bench.send(b"WEIG #8%d" % size) == b""  # the newline is its first byte
    assert bench.instrument.status.next_error()[0] == -223
    for _ in range(64):
        assert bench.send(b"\n*OPC?".rjust(2**20 - 1)) == b""
    assert bench.ask("\n*OPC?") == "1"


def test_replies_past_the_limit_are_dropped_whole(bench, monkeypatch):
    monkeypatch.setattr("chipsim.interop.scpi.device.MOST_REPLY_BYTES", 5000)
    assert bench.send(b"WEIG?;WEIG?;WEIG?") == b""  # 2,047 bytes each
    assert bench.errors() == [-225]


def test_a_query_after_an_execution_error_is_answered(bench):
    reply = bench.send(b"NEUR:CLAM 0,2;:SYST:ERR?")
    assert reply.startswith(b'-222,"Data out of range;2 is not from -1 to 1"')


def test_a_block_of_indefinite_length_takes_the_rest_of_its_message(bench):
    weights = [0, 8.0, 8.0, 0]
    assert bench.send(b"*CLS;WEIG #0" + struct.pack(">4f", *weights)) == b""
    assert bench.numbers("WEIG? 2") == weights
    assert list(Framer().feed(b"A #0;'#15\"\n")) == [Message("A \n", [b";'#15\""])]


def test_minimum_and_maximum_are_the_present_limits(bench):
    assert bench.numbers("NEUR:CLAM MIN,MAX;CLAM maximum,MINIMUM;ANN;STAT?")[::31] == [1, -1]
    assert len(bench.numbers("WEIG? MAX")) == 32 * 32
    assert bench.ask("FORM REAL,MAX;FORM?;FORM ASC,0;FORM?") == "REAL,64;ASC,32"
    assert bench.ask("*RST;TIME:WAIT MIN;NOW?") == "0.0"
    steps = "*RST;TASK 'xor';STEP:REL;PRES {};ANN;:NEUR:STAT?"
    assert bench.ask(steps.format("MAX")) == bench.ask(steps.format(3))
    boards = Bench("xor-boards", without="all", settings={"signal.range": "8V"})
    volts = boards.numbers("SOUR:WEIG 3,1,MIN;:TIME:WAIT 1MS;:MEAS:WEIG? 3,1")
    assert volts == pytest.approx([-8], abs=0.1)


def test_default_is_what_leaving_the_parameter_out_gives(bench):
    assert bench.ask("TASK 'xor',DEF,'2-3-1';TASK?") == '"xor","mean-field","2-3-1","layered"'
    assert bench.ask("TASK:ORD? 5,DEFAULT") == bench.ask("TASK:ORD? 5,0")


def test_a_setting_has_limits_and_the_default_of_a_reset():
    bench, name = Bench(settings={"anneal.duration": "30us"}), "'anneal.duration'"
    assert bench.ask(f"SETT? {name},MIN;SETT? {name},MAX") == '"100ns";"10s"'  # from one tick
    assert bench.ask(f"SETT {name},MAX;SETT? {name};SETT? {name},DEF") == '"10s";"30us"'
    assert bench.ask(f"SETT {name},DEF;SETT? {name}") == '"30us"'


def test_a_whole_setting_is_rounded(bench):
    assert bench.ask("TASK 'xor';SETT 'rule.decay_period',7.5;SETT? 'rule.decay_period'") == '"8"'


def test_both_units_of_a_rate_take_a_multiplier(bench):
    name = "'chip.noise_slew'"
    assert bench.ask(f"SETT {name},2 MA/US;SETT? {name}") == bench.ask(
        f"SETT {name},2000;SETT? {name}"
    )


def test_a_string_is_read_as_utf_8(bench):
    assert bench.ask("SETT 'anneal.duration','10µs';SETT? 'anneal.duration'") == '"10us"'


def test_an_errors_description_has_at_most_255_ascii_characters(bench):
    reply = bench.send(f"PROB? '{'é' * 300}';:SYST:ERR?".encode()).decode("ascii")
    assert 250 < len(reply.split('"')[1]) <= 255


# Status


def test_the_status_registers_follow_ieee_488_2(bench):
    assert bench.ask("*ESR?;*ESR?;*OPC;*WAI;*ESR?") == "128;0;1"
    assert bench.ask("*ESE 31.6;*SRE 255;*ESE?;*SRE?") == "32;191"
    bench.send(b"*ESE 999")
    assert bench.send(b"*STB?") == b"%d\n" % (4 + 64)
    bench.send(b"BOGUS\n*RST")
    assert bench.send(b"*STB?;*ESR?;*STB?") == b"%d;%d;%d\n" % (4 + 32 + 64, 16 + 32, 4 + 16 + 64)
    assert bench.ask("*CLS;*STB?;*ESE?") == "0;32"


def test_a_full_queue_keeps_its_oldest_errors_and_ends_in_overflow(bench):
    bench.send(b"*ESE\n" + b"*ESE 256\n" * 40)
    assert bench.errors() == [-109, *[-222] * 30, -350]


def test_the_manual_lists_exactly_the_commands():
    tables = MANUAL.partition("## Commands")[2].partition("## Errors")[0]
    listed = set(re.findall(r"`([*A-Z][^ `]+)", tables))
    patterns = {command.pattern for command in COMMANDS.values()}
    assert listed - patterns == {"ASCii", "REAL", "NORMal", "SWAPped", "SETT", "MIN", "MAX", "DEF"}
    assert patterns <= listed


# The machine


@pytest.mark.parametrize(("form", "datatype"), [("REAL", "f"), ("REAL,64", "d")])
@pytest.mark.parametrize("order", ["NORM", "SWAP"])
def test_weights_travel_as_pyvisas_blocks(bench, form, datatype, order):
    weights = [0, 10, -3, 10, 0, 7, -3, 7, 0]
    bench.ask(f"FORM {form};:FORM:BORD {order}")
    reply = bench.send(b"WEIG %b;WEIG? 3" % block(weights, datatype, order == "NORM"))
    assert from_ieee_block(reply, datatype, order == "NORM") == weights


def test_commands_take_the_hardware_time_of_a_rigs_calls(bench):
    rig = chipsim.Rig()
    rig.set({"anneal.duration": "10us"})
    rig.write_weights([[0, -8], [-8, 0]])
    rig.clamp({0: 1})
    rig.anneal("boltzmann")
    states = rig.read_states()
    rig.release([0])
    assert bench.ask("SETT 'anneal.duration',10US;SETT? 'anneal.duration'") == '"10us"'
    replies = bench.numbers("WEIG 0,-8,-8,0;NEUR:CLAM 0,1;ANN 'boltzmann';STAT?;REL 0;:TIME?")
    assert replies == [*states, rig.now]
    assert replies[:2] == [1, -1]


@pytest.mark.parametrize("board", ["learning-chip", "xor-boards", "software"])
def test_bursts_learn_what_train_does(board):
    bench, result = Bench(board, seed=3), chipsim.train("xor", board=board, seed=3, patterns=50)
    assert bench.ask("TASK 'xor';BURS 20;BURS 30;BURS:PATT?") == "50"
    assert bench.numbers("TASK:SCOR?")[0] == result.percent_correct
    size = len(result.weights)
    assert (
        bench.numbers(f"WEIG? {size}") == result.rig.read_weights()[:size, :size].ravel().tolist()
    )


def test_patterns_in_blocks_train_as_arrays_do(bench):
    inputs = np.array([[8.625, 1], [0, 2], [-3, 3], [4, 0]])  # 8.625 has a newline in it
    targets = np.array([[1.0], [-1], [-1], [1]])
    assert b"\n" in block(inputs.flat)
    bench.send(b"TASK:DATA 4,%b,%b,'','2-3-1'" % (block(inputs.flat), block(targets.flat)))
    result = chipsim.train((inputs, targets), layers="2-3-1", patterns=40)
    assert bench.numbers("BURS 40;WEIG? 7") == np.ravel(result.weights).tolist()
    assert bench.numbers("TASK:TARG?;PLAC?") == [1, -1, -1, 1, *result.placement]


def test_weights_written_back_leave_the_lessons_wiring_alone(bench):
    weights = bench.ask("TASK 'xor';WEIG? 8")
    bench.ask(f"WEIG {weights};STEP:REL;PRES 0;ANN;STUD;CLAM;TEAC;ADJ;:BURS 5")
    assert bench.numbers("WEIG? 2") == [0, 0, 0, 0]  # the inputs have no link


def test_the_converters_reach_one_capacitor_or_neuron():
    bench = Bench("xor-boards", without="all")
    replies = bench.numbers(
        "SOUR:WEIG 3,1,-2500MV;VOLT 0,1.5;:TIME:WAIT 1MS;:MEAS:WEIG? 3,1;VOLT? 0"
    )
    assert replies == pytest.approx([-2.5, 1.5], abs=0.02)
    assert bench.numbers("PROB? 'synapses.w3_1';PROB? 'synapses.w3_0'") == pytest.approx(
        [-2.5, 0], abs=0.02
    )
    bench.send(b"SOUR:WEIG 0,1,1;WEIG 3,1,99;VOLT 9,1;:MEAS:VOLT? 6;WEIG? 9,9")
    assert bench.errors() == [-224, *[-222] * 4]


def test_an_injected_fault_is_found_until_a_reset(bench):
    assert bench.ask("*TST?;TIME?") == "0;0.0"
    fault = '"stuck-neuron:3=+1"'
    assert bench.ask(f"FAUL {fault};*TST?;FAUL:LIST?;FIND?") == f"1;{fault};{fault}"
    assert bench.ask("*RST;FAUL:LIST?;:TIME?") == '"";0.0'


def test_a_broken_bus_is_a_hardware_error():
    bench = Bench("cascade", layers="2-2-1")
    assert bench.send(b"FAUL 'dead-chip:0';WEIG?;*TST?") == b"1\n"
    assert bench.errors() == [-240]


def test_a_restart_takes_another_seed_and_die(bench):
    weights = chipsim.train("xor", seed=4, die=2, patterns=30).weights
    assert bench.numbers("SYST:REST 4,2;:TASK 'xor';BURS 30;WEIG? 8") == np.ravel(weights).tolist()


@pytest.mark.parametrize("name", ["data", "data.csv", "./data.csv", "parity:/../data.csv"])
def test_a_client_cannot_tell_whether_a_file_exists(bench, folder, name):
    message = f"TASK '{name}';:SYST:ERR?;:TASK 'xor','{name}';:SYST:ERR?".encode()
    without_file = bench.send(message)
    (folder / Path(name).name).write_text("a,b,y\n0,1,1\n1,1,0\n")
    assert bench.send(message) == without_file
    assert without_file.count(b"-224") == 2


# The socket


@contextlib.contextmanager
def running_instrument():
    command = [sys.executable, "-m", "chipsim", "instrument", "--port", "0"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would hand down an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            found = re.search(r"TCPIP::127\.0\.0\.1::(\d+)::SOCKET", process.stdout.readline())
            yield process, int(found[1])
        finally:
            process.kill()


@pytest.fixture(scope="module")
def shared_port():
    with running_instrument() as (_, port):
        yield port


@pytest.fixture
def port(shared_port):
    assert exchange(shared_port, b"*RST;*CLS;WEIG 0,3,3,0;*OPC?\n") == b"1\n"
    return shared_port


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=120)


def exchange(port, data):
    """Send, hang up, and return all that comes back."""
    with connect(port) as client, contextlib.suppress(ConnectionError):
        client.sendall(data)
        with contextlib.suppress(OSError):  # the instrument may have hung up first
            client.shutdown(socket.SHUT_WR)
        return b"".join(iter(lambda: client.recv(4096), b""))
    return b""


def test_the_manuals_pyvisa_script_learns_xor_with_the_weights_of_train(port, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["xor.py", str(port)])
    names = {}
    exec(re.search(r"^```py\n(.*?)^```", MANUAL, re.M | re.S)[1], names)
    printed = capsys.readouterr().out
    assert "percent correct: 100.0\n" in printed
    assert printed.endswith('0,"No error"\n')
    assert names["weights"] == np.ravel(chipsim.train("xor", patterns=400).weights).tolist()


@pytest.mark.parametrize(("part", "number"), [(b"*RST;WEIG #216abc", b"-161"), (b"*RST", b"-360")])
def test_a_client_that_stalls_and_vanishes_costs_only_an_error(port, part, number):
    with connect(port) as client:
        client.sendall(part)
        assert exchange(port, b"SYST:ERR:COUN?\n") == b"0\n"
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    assert exchange(port, b"WEIG? 2;SYST:ERR?\n").startswith(b"0,3,3,0;" + number)


@pytest.mark.parametrize(
    "opening",
    [b"POST / HTTP/1.1", b"POST /" + b"a" * 70_000 + b" HTTP/1.1", b"\x16\x03\x01\x02\x00"],
    ids=["post", "long address", "tls"],
)
def test_a_browsers_request_runs_nothing(port, opening):
    assert exchange(port, opening + b"\r\nHost: 127.0.0.1\r\n\r\n*RST\n*IDN?\n") == b""
    assert exchange(port, b"WEIG? 2;SYST:ERR?\n") == b'0,3,3,0;0,"No error"\n'


def test_eight_clients_share_the_machine_and_a_ninth_is_turned_away(port):
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(connect(port)) for _ in range(9)]
        assert clients[8].recv(1) == b""
        clients[7].sendall(b"WEIG? 2;SYST:ERR?\n")
        assert clients[7].recv(4096).startswith(b"0,3,3,0;-360")


def test_a_port_in_use_is_one_clear_error(port, command):
    outcome = command(f"instrument --port {port}")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert "choose another --host or --port" in outcome.err


def test_ctrl_c_stops_it_quietly_in_the_middle_of_a_burst():
    with running_instrument() as (process, port), connect(port) as client:
        client.sendall(b"TASK 'xor','boltzmann';BURS 1;*OPC?\n" + b"BURS 100000\n" * 100)
        assert client.recv(2) == b"1\n"
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read().strip()) == (130, "")
