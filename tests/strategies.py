"""Random scenes for the property tests."""

from hypothesis import strategies as st

from engine import Scenario

_coordinate = st.floats(-1e4, 1e4) | st.sampled_from(
    [0, 10, -10]
)  # the few round ones make points coincide and line up
_length = st.floats(1e-3, 1e3)
_place = {"x": _coordinate, "y": _coordinate}
_height = {"z": st.floats(0, 30)}


@st.composite
def scenes(draw):
    names = draw(st.lists(st.text(min_size=1, max_size=8), min_size=1, max_size=8, unique=True))
    extras = {**_height, "u": st.floats(0, 1e4), "locked": st.booleans()}
    anchors = [{"name": name, **draw(st.fixed_dictionaries(_place, optional=extras))} for name in names]
    optional = {
        "name": st.text(max_size=20),
        "target": st.fixed_dictionaries(_place, optional={**_height, "variance": st.floats(1e-4, 1e8)}),
        "u": st.floats(0, 1e4),
        "nlos_ratio": st.floats(0, 0.95),
        "k": st.integers(1, 12),
        "particles": st.integers(1, 40),
        "los_std": _length,
        "nlos_mean": _length,
        "nlos_std": _length,
        "nlos_per": st.sampled_from(["range", "link"]),
        "channel_draw": st.sampled_from(["nominal", "prior"]),
        "seed": st.integers(0, 2**53 - 1),
        "reach": st.floats(1, 1e4),
    }
    settings = draw(st.fixed_dictionaries({"replicates": st.integers(0, 40)}, optional=optional))
    if settings.get("nlos_per") == "link":
        settings["walls"] = draw(st.lists(st.tuples(*[_coordinate] * 4), max_size=3))
    return Scenario.of({"anchors": anchors, **settings})
