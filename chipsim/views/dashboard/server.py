"""The web server. Its page and Bokeh's scripts are all that it serves."""

import asyncio
import logging
import socket
from collections.abc import Callable, Mapping

from bokeh.application import Application
from bokeh.application.handlers import FunctionHandler
from bokeh.document import Document
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop
from tornado.netutil import bind_sockets

from chipsim.errors import SpecError
from chipsim.spec.task import Task
from chipsim.views.dashboard.page import Page

_EVERY_ADDRESS = "0.0.0.0"
_LARGEST_MESSAGE_BYTES = 1 << 20  # from the browser, which sends only what is typed


async def serve(
    files: Mapping[str, Task], host: str, port: int, announce: Callable[[str], None]
) -> None:
    """Serve until cancelled. `announce` is given the page's address."""
    try:
        sockets = bind_sockets(port, host, socket.AF_INET)
    except (OSError, UnicodeError) as error:
        raise SpecError(
            f"cannot listen on {host}:{port} ({error}); give another --port or --host"
        ) from None
    port = sockets[0].getsockname()[1]
    name = socket.gethostname() if host == _EVERY_ADDRESS else host

    def open_page(document: Document) -> None:
        Page(document, files)

    application = BokehTornado(
        {"/": Application(FunctionHandler(open_page))},
        extra_websocket_origins=[f"{n.lower()}:{port}" for n in (name, "localhost", "127.0.0.1")],
        websocket_max_message_size_bytes=_LARGEST_MESSAGE_BYTES,
    )
    # Bokeh warns of each frame that was on its way when a tab closed.
    logging.getLogger("bokeh.server.views.ws").setLevel(logging.ERROR)
    http = HTTPServer(application)
    http.add_sockets(sockets)
    server = BaseServer(IOLoop.current(), application, http)
    server.start()
    announce(f"http://{name}:{port}/")
    try:
        await asyncio.Event().wait()
    finally:
        server.stop()
