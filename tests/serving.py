"""A real server on loopback, and a visitor without a browser: just enough of Bokeh's protocol to drag an anchor."""

import asyncio
import json
import re
import subprocess
import sys
from contextlib import contextmanager

import psutil
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

from explorer import links


class Server(str):
    """Its address, which also knows what its processes use."""

    def processes(self):
        parent = psutil.Process(self.pid)
        return [parent, *parent.children()]

    def cpu_seconds(self):
        return sum(sum(process.cpu_times()[:2]) for process in self.processes())

    def megabytes(self):
        return sum(process.memory_full_info().pss for process in self.processes()) / 1e6


@contextmanager
def serving(*arguments, **options):
    command = [sys.executable, "-m", "explorer", "serve", "--port", "0", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            server = Server(re.search(r"http://\S+", process.stdout.readline())[0])
            server.pid = process.pid
            yield server
        finally:
            process.terminate()


def as_map(**entries):
    return {"type": "map", "entries": list(entries.items())}


class SocketVisitor:
    @classmethod
    async def join(cls, address):
        """Returns once the solved first screen has arrived."""
        self = cls()
        html = (await AsyncHTTPClient().fetch(address, request_timeout=120)).body.decode()
        request = HTTPRequest(
            address.replace("http", "ws") + "ws", headers={"Origin": address[:-1]}, request_timeout=120
        )
        self.socket = await websocket_connect(request, subprotocols=["bokeh", re.search(r'"token":"(.*?)"', html)[1]])
        self.socket.protocol.set_nodelay(True)
        self.number = 0
        await self.receive()
        self.send("PULL-DOC-REQ", {})
        while (message := await self.receive())[0] != "PULL-DOC-REPLY":
            pass
        self.wire = re.search(r'Wire","id":"(\w+)"', message[1])[1]
        self.map = re.search(r'"id":"(\w+)","attributes":\{"name":"map"', message[1])[1]
        self.bridge = re.findall(r'ReactiveESM","id":"(\w+)"', message[1].partition('"class_name":"Bridge"')[0])[-1]
        self.event("document_ready")
        self.follow("")
        self.gesture(kind="listening", packet=-1)
        await self.frame()
        return self

    def send(self, kind, content):
        for part in ({"msgid": "1", "msgtype": kind}, {}, content):
            self.socket.write_message(json.dumps(part))

    async def receive(self):
        """A message's type, its content as text, and its buffers."""
        header = json.loads(await self.socket.read_message())
        _, content, *buffers = [await self.socket.read_message() for _ in range(2 + 2 * header.get("num_buffers", 0))]
        return header["msgtype"], content, buffers[1::2]

    def event(self, name, **values):
        data = {"type": "event", "name": name, "values": as_map(**values)}
        self.send("PATCH-DOC", {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": data}]})

    def follow(self, link):
        self.event("data_event", model={"id": self.bridge}, data=as_map(kind="address", text=link))

    def open(self, scene, **view):
        self.follow(links.encode(scene=scene, **view))

    def gesture(self, **fields):
        self.number += 1
        new = as_map(**fields, canvas=self.map, number=self.number)
        self.send(
            "PATCH-DOC", {"events": [{"kind": "ModelChanged", "model": {"id": self.wire}, "attr": "up", "new": new}]}
        )

    async def frame(self):
        """Wait for estimates that answer the last gesture; returns the packet's header."""
        while True:
            _, content, buffers = await self.receive()
            for packet in buffers if '"attr":"down"' in content else []:
                if packet[4:14] == b'{"answers"':
                    header = json.loads(packet[4 : 4 + int.from_bytes(packet[:4], "little")])
                    if header["answers"] == self.number and "estimates" in header["layers"]:
                        return header

    async def drag(self, x, y, kind="drag", index=3):
        self.gesture(kind=kind, layer="anchors", index=index, x=x, y=y)
        return await self.frame()

    async def sees(self, text, seconds=120):
        """Wait for a message that holds this text."""
        async with asyncio.timeout(seconds):
            while text not in (content := (await self.receive())[1]):
                pass
        return content

    def leave(self):
        self.socket.close()
