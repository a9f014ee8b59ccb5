import time
from types import SimpleNamespace

from explorer.live import work
from explorer.live.visitor import Visitor


def test_a_job_gives_way_to_arrivals_only_while_its_visitor_stays(monkeypatch):
    naps, turns = [], work.Turns(1)
    monkeypatch.setattr(Visitor, "last_arrival", time.monotonic() + 3600)
    monkeypatch.setattr(work, "time", SimpleNamespace(monotonic=time.monotonic, sleep=naps.append))
    turns.take(wanted=lambda: len(naps) < 3)
    assert len(naps) == 3
