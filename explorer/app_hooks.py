"""Run by `panel serve explorer`, once per process, before the first visitor."""

from typing import Any


def on_server_loaded(_server_context: Any) -> None:
    from engine import Scenario
    from explorer.startup import prepare

    prepare(Scenario.load("vbl-paper"))
