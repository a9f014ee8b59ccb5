"""`python -m tests.browser.pictures` remakes the README's animation from a real drag in Chromium."""

import io
import math
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.browser.driver import FLAGS, App
from tests.serving import serving

ANIMATION = Path(__file__).parents[2] / "assets" / "pictures" / "drag.gif"
POINTER = """() => {
    const dot = document.body.appendChild(document.createElement("div"))
    dot.style = "position: fixed; width: 34px; height: 34px; margin: -17px; border-radius: 50%; background: #0003; "
        + "z-index: 9999; pointer-events: none; left: -99px"
    const follow = ({clientX, clientY}) => Object.assign(dot.style, {left: `${clientX}px`, top: `${clientY}px`})
    addEventListener("pointermove", follow, true)
}"""


def record(app):
    """Yields how many milliseconds to show the page as it is."""
    page = app.page
    finished = page.get_by_text("Over 1,000 draws.")
    finished.wait_for()
    page.evaluate(POINTER)
    page.mouse.move(*app.pixel(-120, -100))
    yield 1800
    page.mouse.down()
    for step in range(1, 25):
        turn = math.radians(220 - 6.5 * step)
        page.mouse.move(*app.pixel((156 - 2 * step) * math.cos(turn), (156 - 2 * step) * math.sin(turn)))
        page.wait_for_timeout(150)
        yield 90
    page.mouse.up()
    for _ in range(3):
        page.wait_for_timeout(400)
        yield 400
    finished.wait_for()
    page.wait_for_timeout(300)
    yield 2500


if __name__ == "__main__":
    with serving() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        app = App(browser.new_page(viewport={"width": 1440, "height": 900}), server)
        shots = [(Image.open(io.BytesIO(app.page.screenshot())).convert("RGB"), wait) for wait in record(app)]
    palette = shots[-1][0].quantize(255, Image.Quantize.MEDIANCUT, kmeans=3)
    first, *rest = (shot.quantize(palette=palette, dither=Image.Dither.NONE) for shot, _ in shots)
    first.save(ANIMATION, save_all=True, append_images=rest, duration=[wait for _, wait in shots], loop=0)
