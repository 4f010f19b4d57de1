"""Starts the server, and opens the page."""

import mimetypes
import secrets
import socket
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path

import platformdirs
import uvicorn

from ...agents.base import Agent
from ...agents.neural.checkpoint import STRONGEST
from ...agents.neural.levels import FAULTS
from ...agents.specs import load_agent
from ...common.errors import InputError, printable
from ...common.values import whole_number
from .app import create_app
from .guard import LOOPBACK, Guard

_ALWAYS = (*(f"level:{level}" for level in FAULTS), STRONGEST, "champion", "dqn", "expert", "guide", "random")


def roster(specs: Sequence[str] = ()) -> dict[str, Agent]:
    """Load the agents that the page offers, by name, with those of `specs` first."""
    return {printable(agent.name): agent for agent in map(load_agent, (*specs, *_ALWAYS))}


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family)  # type: ignore[arg-type]
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot listen on {host}, port {port}: {cause}. Choose another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an acknowledgement
    return listener


def serve(specs: Sequence[str], host: str, port: int, folder: str | None, opens_browser: bool) -> None:
    """Run the server until it is interrupted."""
    agents, guard = roster(specs), Guard(host, None if host in LOOPBACK else secrets.token_urlsafe(24))
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and browsers refuse such a module
    with _listen(host, whole_number("--port", port, 0, 65_535)) as listener:
        app = create_app(agents, Path(folder or platformdirs.user_data_dir("thirtyone")).expanduser(), guard)
        name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        link = f"http://{name}:{listener.getsockname()[1]}/" + (f"?token={guard.token}" if guard.token else "")
        print(f"The table is at {link} (Ctrl-C stops it)", flush=True)
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        config = uvicorn.Config(app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=1)
        uvicorn.Server(config).run([listener])
