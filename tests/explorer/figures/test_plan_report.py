import base64
import io
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from engine import InputError, Scenario
from engine.planning import FloorMap
from explorer.figures.backdrop import MAX_BYTES, MAX_SIDE, Backdrop
from explorer.figures.plan_map import heat_data
from explorer.figures.plan_report import plan_report
from explorer.figures.plan_tables import percent

HALL = Scenario.load("uwb-hall")
MARKUP = "</title><script>alert(1)</script><img src=x> $$a^$$ {{ 7 * 7 }}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def picture(size, form="JPEG"):
    """White, with its top left quarter black."""
    image, file = Image.new("L", size, 255), io.BytesIO()
    image.paste(0, (0, 0, size[0] // 2, size[1] // 2))
    image.save(file, form)
    return file.getvalue()


def test_the_report_stands_alone_and_shows_names_as_text():
    scene = HALL.replace(name=MARKUP, anchors=[{"name": MARKUP, "x": 5, "y": 5}, *HALL.anchors], reach=17)
    page = Page(plan_report(FloorMap(scene), backdrop=Backdrop.read(picture((80, 48)), 0, 0, 40)))
    assert "script" not in page.tags and MARKUP in page.texts and f"{MARKUP}: anchor plan" in page.texts
    assert {"no fix", "17 m", "Bound"} <= set(page.texts)
    assert len(page.sources) == 3
    for source in page.sources:
        drawing = ElementTree.fromstring(base64.b64decode(source.removeprefix("data:image/svg+xml;base64,")))
        assert MARKUP in drawing.itertext()


def test_a_floor_with_no_fix_anywhere_still_has_a_report():
    plan = FloorMap(Scenario(anchors=[{"x": 0, "y": 0}]))
    assert "100%" in Page(plan_report(plan)).texts
    layers = heat_data("bound", plan)
    assert layers["lengths"]["image"] == [] and np.isfinite(layers["no_fix"]["image"][0]).all()


def test_shares_are_never_rounded_to_all_or_nothing():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]


def test_two_points_and_a_distance_place_the_image():
    backdrop = Backdrop.read(picture((200, 100)), left=10, bottom=10, width=20)
    assert backdrop.pixels[-1, 0] == 0xFF000000 and backdrop.pixels[0, 0] == 0xFFFFFFFF
    scaled = backdrop.scaled((11, 12), (14, 16), distance=10, origin=(100, 0))
    assert scaled.corners == pytest.approx(np.array([[98, -4], [138, 16]]))
    for second, distance in [((11, 12), 10), ((14, 16), 0), ((14, 16), np.nan)]:
        with pytest.raises(InputError, match="two different points"):
            backdrop.scaled((11, 12), second, distance, (0, 0))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (picture((MAX_SIDE + 1, 8)), "pixels"),
        (picture((8, 8)) + bytes(MAX_BYTES), "MB"),
        (picture((800, 800))[:1000], "not be read"),
        (picture((8, 8), "PNG"), "not be read"),
        (b"", "not be read"),
    ],
    ids=["wide", "heavy", "cut short", "not from the page", "empty"],
)
def test_the_server_refuses_bad_images(content, cause):
    with pytest.raises(InputError, match=cause):
        Backdrop.read(content, 0, 0, 1)
