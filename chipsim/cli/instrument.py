"""`chipsim instrument`."""

from typing import Annotated

from chipsim.cli import options
from chipsim.spec.numbers import whole_number

Port = Annotated[int, options.option("--port", "N", "The TCP port; 0 takes any free one.")]
Host = Annotated[
    str, options.option("--host", "ADDRESS", "Where to listen. Whoever can connect has control.")
]


def instrument(
    port: Port = 5025,
    host: Host = "127.0.0.1",
    board: options.Board = None,
    layers: options.Layers = None,
    connect: options.Connect = None,
    seed: options.Seed = 0,
    die: options.Die = 0,
    settings: options.Set = None,
    without: options.Without = None,
    faults: options.Faults = None,
) -> None:
    """Be a SCPI instrument on a TCP socket, for PyVISA and other lab software."""
    from chipsim.interop.scpi import server
    from chipsim.interop.scpi.instrument import Instrument

    name = "learning-chip" if board is None else board
    device = Instrument(
        name,
        layers=layers,
        connect=connect,
        seed=seed,
        die=die,
        settings=options.assignments(settings),
        without=without or (),
        faults=faults or (),
    )
    with server.listen(host, whole_number(port, "--port", high=65_535)) as listener:
        address, port = listener.getsockname()[:2]
        print(f"{name} is at TCPIP::{address}::{port}::SOCKET; Ctrl-C stops it", flush=True)
        server.serve(listener, device)
