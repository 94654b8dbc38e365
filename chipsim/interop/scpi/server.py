"""An instrument on a TCP socket. One thread serves all clients, a whole message at a time."""

import re
import selectors
import socket

from chipsim.errors import SpecError
from chipsim.interop.scpi.device import Device
from chipsim.interop.scpi.framing import Framer
from chipsim.interop.scpi.status import Code, ScpiError

MOST_CLIENTS = 8
_SEND_SECONDS = 5  # that a client may hold up the others by leaving its replies unread
_WAKE_SECONDS = 0.5  # Windows does not hear Ctrl-C while it waits on sockets
_RECEIVED_BYTES = 1 << 16
# Any web page can make a browser post lines to this port. HTTP and TLS give themselves away before
# their first newline, and no SCPI message begins like either.
_FROM_BROWSER = re.compile(rb"[A-Z]+ /|\x16\x03")
_OPENING_BYTES = 16


class _Client:
    def __init__(self, connection: socket.socket, device: Device) -> None:
        connection.settimeout(_SEND_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connection, self._device = connection, device
        self._framer, self._opening = Framer(), b""

    def serve(self) -> bool:
        """Run what has arrived. Return whether the client is still there."""
        try:
            data = self._connection.recv(_RECEIVED_BYTES)
        except OSError:
            data = b""
        if not data:
            return self._drop(self._framer.loss())
        self._opening += data[: _OPENING_BYTES - len(self._opening)]
        if _FROM_BROWSER.match(self._opening):
            return False  # with no error, or a page could fill the queue
        try:
            self._answer(data)
        except OSError:
            lost = "a client did not take its reply, and was disconnected"
            return self._drop(ScpiError(Code.COMMUNICATION_ERROR, lost))
        return True

    def _answer(self, data: bytes) -> None:
        reply = b""
        for message in self._framer.feed(data):
            if reply := self._device.execute(message):
                self._connection.sendall(reply)
        if not reply and hasattr(socket, "TCP_QUICKACK"):
            # With no reply to carry it, the acknowledgement would wait 40 ms, and the client's next
            # message with it. Linux forgets this option, so it is set each time.
            self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    def _drop(self, error: ScpiError | None) -> bool:
        if error:
            self._device.status.report(error)
        return False


def listen(host: str, port: int) -> socket.socket:
    if not host.strip():
        raise SpecError("the host is empty; give 127.0.0.1, or 0.0.0.0 to listen on every address")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise SpecError(
            f"cannot listen on {host} port {port}: {error}; choose another --host or --port "
            "(0 takes any free port)"
        ) from None


def serve(listener: socket.socket, device: Device) -> None:
    """Serve until interrupted."""
    clients: dict[socket.socket, _Client] = {}
    with selectors.DefaultSelector() as selector:
        selector.register(listener, selectors.EVENT_READ)
        try:
            while True:
                ready = {key.fileobj for key, _ in selector.select(_WAKE_SECONDS)}
                # Oldest first: a script's last command comes before the next script's first.
                for connection in [known for known in clients if known in ready]:
                    if not clients[connection].serve():
                        selector.unregister(connection)
                        del clients[connection]
                        connection.close()
                if listener in ready:
                    _admit(listener, device, clients, selector)
        finally:
            for connection in clients:
                connection.close()


def _admit(
    listener: socket.socket,
    device: Device,
    clients: dict[socket.socket, _Client],
    selector: selectors.BaseSelector,
) -> None:
    try:
        connection, _ = listener.accept()
        client = _Client(connection, device)
    except OSError:  # it has already gone
        return
    if len(clients) < MOST_CLIENTS:
        clients[connection] = client
        selector.register(connection, selectors.EVENT_READ)
    else:
        connection.close()
        refusal = f"a client was turned away, as {MOST_CLIENTS} are connected; close one"
        device.status.report(ScpiError(Code.COMMUNICATION_ERROR, refusal))
