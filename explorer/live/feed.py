"""Layers' data, sent to the browser as one packed message: several times cheaper than replacing Bokeh's sources."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from bokeh.core.properties import Any as AnyValue
from bokeh.model import DataModel
from bokeh.models import ColumnDataSource

from explorer.live.visitor import Visitor

Columns = Mapping[str, Any]
Layers = Mapping[str, Columns]


class Wire(DataModel):
    down = AnyValue(default=None)  # packed layers
    up = AnyValue(default=None)  # the latest gesture
    sources = AnyValue(default=None)  # by layer name


class Feed:
    """A column is a 1-D array, a list of 1-D arrays (lines), a list of 2-D arrays (images) or a plain list."""

    def __init__(self, visitor: Visitor) -> None:
        self.wire = Wire(sources={})
        self.wire.on_change("up", self._receive)
        self.latest: dict[str, Columns] = {}
        self.listeners: dict[str, Callable[[dict[str, Any]], None]] = {}
        self._visitor = visitor
        self._unsent: set[str] = set()
        self._listening = self._scheduled = False
        self._gesture_number = self._packet_number = 0

    def source(self, layer: str, columns: list[str], name: str | None = None) -> ColumnDataSource:
        """The layer's source, made on first use. The browser fills it: its data here stays empty."""
        if layer not in self.wire.sources:
            self.wire.sources = {**self.wire.sources, layer: ColumnDataSource(name=name, syncable=False)}
        source = self.wire.sources[layer]
        source.data = {column: [] for column in [*source.data, *columns]}
        return source

    def send(self, layers: Layers, *, at_once: bool = True) -> None:
        """Replace these layers; `{}` empties one. Unless `at_once`, they travel with the next layers that are."""
        self.latest.update(layers)
        self._unsent.update(layers)
        if at_once and not self._scheduled:
            self._scheduled = True
            self._visitor.soon(self._flush)

    def _flush(self) -> None:
        layers = {layer: self.latest[layer] for layer in self._unsent}
        self._packet_number += 1
        self._scheduled = False
        self.wire.down = pack(layers, answers=self._gesture_number, number=self._packet_number)
        if self._listening:  # until then each packet replaces the last unread, so it must hold everything
            self._unsent.clear()

    def _receive(self, _property: str, _old: Any, gesture: dict[str, Any]) -> None:
        self._gesture_number = gesture["number"]
        if gesture["kind"] == "listening":
            if gesture["packet"] == self._packet_number and not (self._scheduled or self._listening):
                self._unsent.clear()
            else:  # it missed a packet, or has reconnected
                self.send(self.latest)
            self._listening = True
        else:
            self._visitor.guarded(self.listeners[gesture["canvas"]])(gesture)


def pack(layers: Layers, **header: int) -> bytes:
    """Four bytes of length, a JSON header padded to eight, then every array as float64. canvas.js unpacks it."""
    arrays: list[np.ndarray] = []

    def describe(column: Any) -> dict[str, Any]:
        if isinstance(column, np.ndarray):
            arrays.append(column)
            return {"length": len(column)}
        if len(column) and isinstance(column[0], np.ndarray):
            arrays.extend(each.ravel() for each in column)
            return {"shapes": [each.shape for each in column]}
        return {"values": column}

    described = {layer: {key: describe(column) for key, column in data.items()} for layer, data in layers.items()}
    text = json.dumps({**header, "layers": described}, allow_nan=False).encode()
    text += b" " * (-(len(text) + 4) % 8)
    return len(text).to_bytes(4, "little") + text + np.concatenate([[], *arrays], dtype="<f8").tobytes()
