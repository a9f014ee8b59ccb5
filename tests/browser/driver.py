"""Using the explorer as a person does. Tests, benchmarks and the README's pictures share it."""

import time

from engine import Scenario
from explorer import links
from explorer.views.scene_map import TOOLS

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MODEL = "(name => Bokeh.documents[0].get_model_by_name(name))"


class App:
    def __init__(self, page, address, scene=None, **view):
        """Opens the page, through a link if a scene (or a built-in's name) or some state of the view is given."""
        self.page, self.errors, self.requests = page, [], []
        page.set_default_timeout(45_000)
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))
        linked = scene is not None or view
        scene = scene if isinstance(scene, Scenario) else Scenario.load(scene or "vbl-paper")
        page.goto(address + (f"#{links.encode(scene=scene, **view)}" if linked else ""))
        self.wait(f"window.Bokeh?.documents[0] && {MODEL}('estimates')?.data.x?.length")
        self.solved_at = time.perf_counter()
        self.wait("location.hash")
        if linked:  # the first screen shows the server's own scene until the link has reached it
            page.get_by_text(scene.name, exact=True).first.wait_for(state="attached")

    def wait(self, condition):
        self.page.wait_for_function(condition, polling=50)

    def await_paint(self):
        # Not Bokeh's `view.ready`, which never settles once a paint's timer has run late.
        self.wait("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))")

    def data(self, source, column):
        return self.page.evaluate(f"([name, column]) => Array.from({MODEL}(name).data[column])", [source, column])

    @property
    def link(self):
        """The state that the address bar holds."""
        return links.decode(self.page.evaluate("location.hash.slice(1)"))

    def await_link(self, holds):
        for _ in range(500):
            if holds(link := self.link):
                return link
            self.page.wait_for_timeout(50)
        raise AssertionError(f"the page never got there: {link}")

    def until(self, holds):
        """Wait until the scene satisfies a condition, and return it."""
        return self.await_link(lambda link: holds(link.scene)).scene

    def open(self, name, content):
        """Open a scenario file."""
        file = {"name": name, "mimeType": "application/json", "buffer": content.encode()}
        self.page.locator("input[accept='.json']").set_input_files(file)

    def tool(self, label, figure="map"):
        """Pick one of a map's tools, and wait until the server has armed it."""
        self.button(label)
        stroke = next(stroke for each, stroke, _ in TOOLS.values() if each == label)
        self.wait(f"Bokeh.index.find_one({MODEL}('{figure}')).rangelab.own('input').data.stroke[0] == '{stroke}'")

    def tab(self, label):
        self.page.get_by_role("tab", name=label).click()

    def button(self, label):
        self.page.get_by_role("button", name=label).locator("visible=true").first.click()

    def menu(self, *path):
        self.button(path[0])
        for label in path[1:]:
            self.page.get_by_role("menuitem", name=label).locator("visible=true").last.click()

    def download(self, *path):
        """The bytes that a menu item downloads."""
        with self.page.expect_download() as download:
            self.menu(*path)
        return download.value.path().read_bytes()

    def pixel(self, x, y, figure="map"):
        """Where a point of a named figure is in the window, once the layout has come to rest."""
        script = f"""async ([name, x, y]) => {{
            const view = Bokeh.index.find_one({MODEL}(name))
            for (let still = 0, last; ; await new Promise(requestAnimationFrame)) {{
                const {{left, top}} = view.canvas_view.events_el.getBoundingClientRect()
                const now = [left + view.frame.x_scale.compute(x), top + view.frame.y_scale.compute(y)]
                still = String(now) == last ? still + 1 : 0
                if (still == 4) return now
                last = String(now)
            }}
        }}"""
        return self.page.evaluate(script, [figure, x, y])

    def click(self, x, y, figure="map"):
        self.page.mouse.click(*self.pixel(x, y, figure))

    def drag(self, start, end, figure="map", release=True):
        self.page.mouse.move(*self.pixel(*start, figure))
        self.page.mouse.down()
        self.page.mouse.move(*self.pixel(*end, figure), steps=6)
        if release:
            self.page.mouse.up()
