import json
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from engine import Scenario
from explorer import links
from explorer.lessons import LESSONS
from explorer.tabs import TABS
from tests.browser.driver import MODEL
from tests.serving import serving

ROOT = Path(__file__).parents[2]
MARKUP = '=<img src=//example.invalid/a onerror="window.ran=1">![b](//example.invalid/b)$$\\x{$$'


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as trial:
        return trial.getsockname()[1]


def drag_through(visit, command, port, path, **options):
    """Run a server, and drag an anchor on the page that it serves."""
    with subprocess.Popen(command, **options) as process:
        try:
            await_port(port)
            app = visit(address=f"http://localhost:{port}/{path}")
            drags(app)
            app.page.close()
        finally:
            process.terminate()


def await_port(port):
    for _ in range(1200):
        with socket.socket() as trial:
            if trial.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise AssertionError(f"nothing listens on port {port}")


def drags(app):
    before = app.data("estimates", "x")[0]
    app.drag((0, 180), (60, 40))
    app.wait(f"{MODEL}('estimates').data.x[0] != {before}")
    return app.until(lambda scene: scene.anchors[3].y < 50)


def test_a_reload_and_a_dropped_connection_lose_nothing_and_visitors_stay_apart(visit):
    app = visit(Scenario.load("vbl-paper").replace(name="Mine", seed=7, k=3), axis="k", show_circles=True)
    drags(app)
    state = app.link
    assert visit().link.scene == Scenario.load("vbl-paper")

    app.page.add_init_script(
        "window.WebSocket = class extends WebSocket { constructor(...all) { super(...all); window.socket = this } }"
    )
    app.page.reload()
    app.wait(f"window.Bokeh?.documents[0] && {MODEL}('anchors').data.y?.[3] == {state.scene.anchors[3].y}")
    expect(app.page.get_by_text("RMSE against K")).to_be_visible()
    expect(app.page.get_by_role("slider", name="Ranges per")).to_have_value("3")
    assert app.link == state

    app.tab("Your data")
    log = b"anchor,x,y,range\nA,0,0,5\nB,6,0,5\nC,0,8,5\nD,6,8,5\n"
    app.page.locator("input[multiple]").set_input_files({"name": "mine.csv", "mimeType": "text/csv", "buffer": log})
    expect(app.page.get_by_text("Located 1 fix")).to_be_visible()
    app.page.evaluate("window.dropped = true; socket.close(4000)")
    app.wait("!window.dropped && window.Bokeh?.documents[0] && !location.search")
    expect(app.page.get_by_role("cell", name="mine.csv")).to_be_visible()
    app.page.evaluate("hash => location.hash = hash", links.encode(**{**dict(app.link), "axis": "u"}))  # pasted
    app.wait("history.state?.session")
    app.page.reload()
    expect(app.page.get_by_role("cell", name="mine.csv")).to_be_visible()
    app.wait("!location.search")
    app.tab("Explore")
    app.await_link(lambda link: link == state.model_copy(update={"axis": "u"}))
    app.wait(f"{MODEL}('anchors').data.y?.[3] == {state.scene.anchors[3].y}")


def test_a_damaged_link_gives_a_message_and_the_default_scene(visit, server):
    app = visit(address=server + "#v1.eJxLy8_NBwAE")
    expect(app.page.get_by_role("status")).to_contain_text("damaged")
    app.wait("location.hash.length > 100")
    assert app.link.scene == Scenario.load("vbl-paper")


def test_a_lesson_keeps_its_answer_and_the_truth_until_asked(visit):
    app = visit()
    page, (first, second, *_) = app.page, LESSONS.values()
    app.button("Projector")
    app.tab("Lessons")
    app.button("Start the first lesson")
    app.until(lambda scene: scene.name == first.title)
    expect(page.get_by_role("cell", name="?", exact=True)).to_have_count(1)
    expect(page.get_by_role("slider").locator("visible=true")).to_have_count(len(first.controls))
    expect(page.get_by_text("Make your prediction first")).to_be_visible()
    page.get_by_label(first.correct).check()
    app.button("Reveal")
    expect(page.get_by_text(f"Right: {first.correct}")).to_be_visible()
    expect(page.get_by_role("cell", name="?", exact=True)).to_have_count(0)
    app.button("Next lesson")
    app.until(lambda scene: scene.name == second.title)


def test_markup_in_names_stays_text_in_every_tab_and_download(visit):
    hall = Scenario.load("uwb-hall")
    app = visit(hall.replace(name=MARKUP, anchors=[{**dict(hall.anchors[0]), "name": MARKUP}, *hall.anchors[1:]]))
    app.button("Anchors and walls")
    expect(app.page.get_by_label("Anchor, row 1")).to_have_value(MARKUP)
    assert b"<img" not in app.download("Export", "Map", "SVG")
    assert "'=<img" in app.download("Export", "Map", "CSV").decode()
    app.open(f"{MARKUP.replace('/', '')}.json", json.dumps({MARKUP: 1}))
    expect(app.page.get_by_role("status")).to_contain_text(f"{MARKUP}: unknown key")
    for key, tab in TABS.items():
        app.tab(tab.label)
        app.await_link(lambda link, key=key: link.tab == key)
    app.page.wait_for_timeout(500)
    assert app.page.evaluate("window.ran") is None
    assert not [url for url in app.requests if "example.invalid" in url]


def test_panel_serve_runs_the_same_app(visit):
    port = free_port()
    command = [sys.executable, "-m", "panel", "serve", "explorer", "--address", "127.0.0.1", "--port", str(port)]
    drag_through(visit, command, port, "explorer", cwd=ROOT)


def test_two_workers_serve_behind_the_documented_nginx(visit, tmp_path):
    if not (nginx := shutil.which("nginx")):
        pytest.skip("there is no nginx on PATH")
    port = free_port()
    [block] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8"), re.S)
    with serving("--workers", 2, "--origin", f"localhost:{port}") as address:
        block = block.replace("listen 80", f"listen 127.0.0.1:{port}").replace("http://127.0.0.1:5006/", address)
        folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        settings = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {block} }}"
        (tmp_path / "nginx.conf").write_text(settings)
        drag_through(visit, [nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "errors.log"], port, "rangelab/")
