"""The server behind `rangelab serve`."""

import ipaddress
import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from functools import partial

import psutil

from engine import InputError, Scenario
from explorer.startup import prepare

USUAL_PORT = 5006


def run_server(
    scene: Scenario, address: str, port: int | None, origins: list[str], workers: int, browser: bool
) -> None:
    if workers > 1 and not hasattr(os, "fork"):
        raise InputError("--workers needs Linux or macOS.")
    port = _free_port(address, port)
    hosts = _own_hosts(address)
    prepare(scene)

    from panel.io.server import get_server
    from tornado.ioloop import PeriodicCallback
    from tornado.process import task_id

    from explorer.page import Page
    from explorer.tuning import build_pages_once

    build_pages_once(workers)
    parent = os.getpid()
    with suppress(KeyboardInterrupt):
        server = get_server(
            lambda: Page(scene, resumable=True).layout,
            title="rangelab",
            location=False,
            address=address,
            port=port,
            websocket_origin=[*(f"{host}:{port}" for host in [*hosts, "localhost", "127.0.0.1"]), *origins],
            num_procs=workers,
            websocket_max_message_size=2_000_000,
            session_token_expiration=7 * 24 * 3600,  # a visitor whose connection drops comes back with it
            unused_session_lifetime_milliseconds=60_000,
            check_unused_sessions_milliseconds=250,
        )
        server.start()
        if workers > 1:  # only the workers get here, and Tornado would leave them running if their parent were killed
            PeriodicCallback(partial(_follow, parent), 500).start()
        if not task_id():
            link = f"http://{hosts[0]}:{port}/"
            print(f"rangelab is at {link}", flush=True)
            print("Press Ctrl-C to stop.", file=sys.stderr)
            if browser:
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        server.io_loop.start()


def _follow(parent: int) -> None:
    if os.getppid() != parent:
        os._exit(0)


def _free_port(address: str, port: int | None) -> int:
    """Found out before the kernels load, so that a mistake is reported at once."""
    try:
        with socket.create_server((address, USUAL_PORT if port is None else port)) as trial:
            return trial.getsockname()[1]
    except OSError as error:
        if port is None:
            return _free_port(address, 0)
        raise InputError(f"Cannot listen on {address}, port {port}: {error.strerror}.") from None


def _own_hosts(address: str) -> list[str]:
    """The names by which visitors reach this address; the first is the one to hand out."""
    numeric = ipaddress.ip_address(socket.gethostbyname(address))
    if numeric.is_loopback:
        return [address]
    name = socket.gethostname().lower()
    if not numeric.is_unspecified:
        return [address, name, f"{name}.local"]
    running = {interface for interface, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (interface.startswith(("docker", "br-", "virbr", "veth")), ipaddress.ip_address(each.address))
        for interface, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if interface in running and each.family == socket.AF_INET
    ]
    found.sort(key=lambda pair: (pair[1].is_loopback, pair[1].is_link_local, pair[0]))
    return [*(str(each) for _, each in found), name, f"{name}.local"]
