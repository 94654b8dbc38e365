"""`chipsim serve`."""

from contextlib import suppress
from typing import Annotated

import typer

from chipsim.cli.options import option
from chipsim.extras import needing_extra


def serve(
    tasks: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TASK]...", help="CSV files, or more built-in tasks, to offer."),
    ] = None,
    port: Annotated[str, option("--port", "N", "The port; 0 takes any free one.")] = "5006",
    host: Annotated[str, option("--host", "ADDRESS", "The address to listen on.")] = "127.0.0.1",
) -> None:
    """Show training live, on a page in the browser."""
    import asyncio

    from chipsim.spec.numbers import whole_number
    from chipsim.spec.task import load_task

    number = whole_number(port, "--port", high=65535)
    files = {name: load_task(name) for name in tasks or ()}
    with needing_extra("serve", "chipsim serve"):
        from chipsim.views.dashboard import server

    def announce(address: str) -> None:
        print(f"Open {address} in a browser. Ctrl-C stops the server.", flush=True)

    with suppress(KeyboardInterrupt):
        asyncio.run(server.serve(files, host, number, announce))
