"""`chipsim instrument`."""

from typing import Annotated, Any

from chipsim.cli import options

Port = Annotated[int, options.option("--port", "N", "The TCP port; 0 takes any free one.")]
Host = Annotated[
    str, options.option("--host", "ADDRESS", "Where to listen. Whoever can connect has control.")
]


@options.passing_on(*options.RIG)
def instrument(port: Port = 5025, host: Host = "127.0.0.1", **keywords: Any) -> None:
    """Be a SCPI instrument on a TCP socket, as for PyVISA."""
    from chipsim.interop.scpi import server
    from chipsim.interop.scpi.instrument import Instrument
    from chipsim.spec.numbers import whole_number

    name = keywords.pop("board", "learning-chip")
    device = Instrument(name, **keywords)
    with server.listen(host, whole_number(port, "--port", high=65_535)) as listener:
        address, port = listener.getsockname()[:2]
        print(f"{name} is at TCPIP::{address}::{port}::SOCKET; Ctrl-C stops it", flush=True)
        server.serve(listener, device)
