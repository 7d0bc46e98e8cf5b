"""Starting the dashboard, for this machine alone or for a team."""

import os
import socket
import sys
import threading
import time
import webbrowser
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Final

from fairvis.core.errors import InputError
from fairvis.core.resources import app_folder
from fairvis.core.text import quoted

LOOPBACK: Final = "127.0.0.1"
USUAL_PORTS: Final = range(8501, 8601)


def serve(
    port: int | None = None,
    open_browser: bool = True,
    host: str = LOOPBACK,
    team: Path | None = None,
) -> None:
    """Run the dashboard until Ctrl-C or a signal ends it. No `port` means the first free one.

    A team's address is fixed, so there it means the usual one.
    """
    if team is not None:
        _serve_team(team, host, USUAL_PORTS[0] if port is None else _possible(port))
        return
    if host not in (LOOPBACK, "localhost"):
        raise InputError(
            f"FairVis will not listen on {quoted(host)} with no sign-in. To serve other people, "
            "add --team FILE, which names your OpenID Connect provider or your authenticating "
            "proxy: docs/deployment.md has an example. To work alone, leave --host out."
        )
    port = _choose_port(port)
    threading.Thread(target=_announce, args=(port, open_browser), daemon=True).start()
    _run_streamlit(port)


def is_answering(port: int) -> bool:
    """Whether a dashboard on this port of this machine is ready for a browser."""
    # Not urllib, which would send the request to any proxy named in the environment.
    connection = HTTPConnection(LOOPBACK, port, timeout=5)
    try:
        connection.request("GET", "/_stcore/health")
        return connection.getresponse().status == HTTPStatus.OK
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


def _choose_port(wanted: int | None) -> int:
    if wanted is None:
        free = next(filter(_is_free, USUAL_PORTS), None)
        if free is None:
            raise InputError(
                f"Ports {USUAL_PORTS[0]} to {USUAL_PORTS[-1]} are all in use. Choose another port.",
                option="port",
            )
        return free
    if not _is_free(_possible(wanted)):
        raise InputError(
            f"Port {wanted} is in use or reserved. Choose another port, or name none and "
            "FairVis will find a free one.",
            option="port",
        )
    return wanted


def _possible(port: int) -> int:
    if not 1 <= port <= 65535:
        raise InputError(f"There is no port {port}. Choose one from 1 to 65535.", option="port")
    return port


def _is_free(port: int) -> bool:
    try:
        # Like Streamlit, create_server reuses a port that a stopped server has only just left.
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def _announce(port: int, open_browser: bool) -> None:
    while not is_answering(port):
        time.sleep(0.05)
    address = f"http://{LOOPBACK}:{port}"
    print(f"FairVis is at {address} (on this machine only). Press Ctrl-C to stop it.", flush=True)
    if open_browser and _has_desktop():
        webbrowser.open(address)


def _has_desktop() -> bool:
    """Without one, `webbrowser` would take over the terminal with a text browser."""
    return sys.platform in {"darwin", "win32"} or any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    )


def _serve_team(file: Path, host: str, port: int) -> None:
    from fairvis.views.team.server import serve_team
    from fairvis.views.team.settings import load_team

    team = load_team(file)
    _stop_look_ups()
    serve_team(team, host, port)


def _stop_look_ups() -> None:
    # Imported late: it takes a second, which the other commands should not pay.
    from streamlit import net_util

    # When a page of another site tries to connect, Streamlit asks an outside service for this
    # machine's addresses, to trust pages from them. No setting turns that off.
    for look_up in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, look_up, lambda: None)


def _run_streamlit(port: int) -> None:
    """Serve in this process, so that no child can outlive it with the data in memory."""
    from streamlit.web import cli

    _stop_look_ups()
    # The rest is in .streamlit/config.toml. These are flags so that no variable overrides them.
    flags = [
        f"--server.address={LOOPBACK}",
        f"--server.port={port}",
        "--server.baseUrlPath=",
        "--server.headless=true",
        "--browser.gatherUsageStats=false",
        "--logger.hideWelcomeMessage=true",
        "--logger.level=warning",
    ]
    cli.main(["run", str(app_folder() / "app.py"), *flags], standalone_mode=False)
