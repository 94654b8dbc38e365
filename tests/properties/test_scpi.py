"""Whatever bytes reach the instrument, however they are cut, it answers or queues an error."""

import itertools
import re

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from chipsim.interop.scpi.device import COMMANDS
from chipsim.interop.scpi.framing import Framer, Message
from chipsim.interop.scpi.instrument import Instrument
from chipsim.interop.scpi.status import Code, ScpiError
from chipsim.interop.scpi.syntax import parse, spellings
from chipsim.spec.catalogue import CATALOGUES

some = settings(max_examples=150, deadline=None, database=None)
cuts = st.lists(st.integers(0, 120), max_size=12).map(sorted)


def framed(stream, places):
    framer, edges = Framer(), [0, *places, None]
    return [m for a, b in itertools.pairwise(edges) for m in framer.feed(stream[a:b])]


def written(datum):
    if isinstance(datum, bytes):
        return b"#3%03d%b" % (len(datum), datum)
    if isinstance(datum, str):
        return b'"%b"' % datum.replace('"', '""').encode()
    return b"%d" % datum


@seed(0)
@some
@given(
    st.lists(st.binary(max_size=30) | st.text("a#019;,'\" µ") | st.integers(), max_size=5),
    st.binary(max_size=12).map(lambda block: block.replace(b"\n", b"")),
    cuts,
)
def test_parameters_arrive_as_sent_however_the_stream_is_cut(data, last, places):
    [message] = framed(b"a:b %b;c? #0%b\n" % (b" , ".join(map(written, data)), last), places)
    first, second = parse(message)
    assert [getattr(datum, "value", datum) for datum in first.data] == data
    assert (first.header, second.header, second.data) == ("A:B", "A:C?", [last])


scraps = st.sampled_from([*"#019;:,'\"\n *?.eE+-/(", "#H", "#0", "#12", "WEIG ", "*ESE ", "US"])


@seed(0)
@some
@given(st.lists(scraps.map(str.encode) | st.binary(max_size=3), max_size=25).map(b"".join), cuts)
def test_any_bytes_are_parsed_or_get_a_command_error(stream, places):
    stream += b"\n"
    messages = [getattr(message, "code", message) for message in framed(stream, [])]
    for edges in (places, range(len(stream))):
        assert [getattr(message, "code", message) for message in framed(stream, edges)] == messages
    for message in (m for m in messages if isinstance(m, Message)):
        try:
            list(parse(message))
        except ScpiError as error:
            assert -199 <= error.code <= -100


# These run for as long as they are told to, or as the settings make them.
SLOW = {"BURSt[:RUN]", "*TST?", "FAULt:FIND?", "TASK:SCORe?"}
HEADERS = sorted(min(spellings(p)) for p in {c.pattern for c in COMMANDS.values()} - SLOW)
NAMES = sorted({name for catalogue in CATALOGUES.values() for name in catalogue})
parameters = st.sampled_from(
    [
        *["0", "1", "2", "3", "-1", "0.5", "1e30", "1e-32000", "9e32000", "10US", "2V", "#H1F"],
        *["MIN", "MAX", "DEF", "REAL", "ASC", "SWAP", "OFF", "#10", "#14?\x80\0\0", "''"],
        *["#18\x7f\xf0\0\0\0\0\0\0", "'xor'", "'boltzmann'", "'backprop'", "'2-2-1'", "'full'"],
        *["'chip0.w0_1'", "'adc.code'", "'dead-chip:0'", "'open-node:2@1ms'", "'1us@1ms'", "'\0'"],
    ]
)
commands = st.builds(
    lambda header, data: f"{header} {','.join(data)}",
    st.sampled_from(HEADERS),
    st.lists(parameters, max_size=4),
) | st.builds(
    "{} '{}',{}".format, st.sampled_from(["SETT", "SETT?"]), st.sampled_from(NAMES), parameters
)
RESPONSE = re.compile(rb'(?:(?:[-+.\w]+|"(?:[ !#-~]|"")*")[,;\n])*')


@seed(0)
@some
@given(st.sampled_from(sorted(CATALOGUES)), st.booleans(), st.lists(commands, max_size=6))
def test_any_commands_get_a_well_formed_reply_or_a_users_error(board, has_task, lines):
    instrument = Instrument(board)
    stream = "".join(f"{line}\n:SYST:ERR?\n" for line in ["TASK 'xor'"] * has_task + lines)
    for message in framed(stream.encode("latin-1"), []):
        reply = instrument.execute(message)
        assert reply.startswith(b"#") or RESPONSE.fullmatch(reply)
        assert not reply.startswith(b'%d,"' % Code.SYSTEM_ERROR)
