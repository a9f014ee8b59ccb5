import asyncio
import inspect
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest
from bokeh.core.property.bases import Property
from bokeh.core.property.descriptors import PropertyDescriptor
from bokeh.server.urls import per_app_patterns
from panel.io.server import DocHandler
from panel.reactive import ReactiveCustomBase, Syncable
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.netutil import add_accept_handler
from tornado.websocket import WebSocketHandler, websocket_connect

from engine import Scenario
from explorer.server import _own_hosts
from explorer.writing import to_csv, write
from tests.serving import SocketVisitor, serving


def test_the_server_keeps_to_loopback_and_to_its_limits():
    async def use(server):
        listening = [each for each in psutil.Process(server.pid).net_connections() if each.status == "LISTEN"]
        assert [each.laddr.ip for each in listening] == ["127.0.0.1"]
        with pytest.raises(HTTPClientError, match="403"):
            await websocket_connect(
                HTTPRequest(server.replace("http", "ws") + "ws", headers={"Origin": "http://a.test"})
            )

        visitor = await SocketVisitor.join(server)
        visitor.open(Scenario.load("vbl-paper").replace(k=5000))
        await visitor.sees("k: 5,000 is more than the page takes")
        visitor.gesture(kind="drop", layer="anchors", index=0, x=1e30, y=0)
        await visitor.sees("anchors.0.x")
        assert "links" in (await visitor.drag(10, 20, "drop"))["layers"]
        visitor.leave()

    with serving() as server, ThreadPoolExecutor() as apart:  # Playwright may hold this thread's event loop
        apart.submit(asyncio.run, use(server)).result()


def test_the_link_for_a_class_names_an_address_of_this_machine():
    own = {
        each.address
        for addresses in psutil.net_if_addrs().values()
        for each in addresses
        if each.family == socket.AF_INET
    }
    first = _own_hosts("0.0.0.0")[0]
    assert first in own
    assert not first.startswith("127.") or all(address.startswith("127.") for address in own)


def test_a_port_in_use_is_a_clear_error(rangelab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = rangelab("serve", "--no-browser", "--port", taken.getsockname()[1])
    assert (result.returncode, "already in use" in result.stderr) == (2, True)


def test_the_private_attributes_that_tuning_sets_are_still_there():
    assert "self._debounce" in inspect.getsource(Syncable)
    assert "get_websocket_protocol" in WebSocketHandler.get.__code__.co_names
    assert "_get_default" in PropertyDescriptor._get.__code__.co_names
    assert "_overridden_defaults" in Property.themed_default.__code__.co_names
    assert "_DEFAULT_BACKLOG" in inspect.getsource(add_accept_handler)
    assert "_patch_datamodel_ref" in vars(ReactiveCustomBase)
    assert DocHandler in dict(per_app_patterns).values()


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch, failure):
    def half(path, data):
        path.write_text("half")
        raise failure

    write("old", tmp_path / "out.csv")
    monkeypatch.setattr(Path, "write_bytes", half)
    with pytest.raises(type(failure)):
        write("new", tmp_path / "out.csv")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}


def test_a_formula_in_a_table_stays_text():
    table = pd.DataFrame({"=h": ["=1+1", "@a", "-2+3", "-7", "A1"], "x": [-1.5] * 5})
    assert to_csv(table).split() == ["'=h,x", "'=1+1,-1.5", "'@a,-1.5", "'-2+3,-1.5", "-7,-1.5", "A1,-1.5"]
