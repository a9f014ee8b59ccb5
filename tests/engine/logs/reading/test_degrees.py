import pytest

from engine import InputError


def origin(read, lat, lon):
    log = read("anchor,range\nA1,5", anchors=f"anchor\tlat\tlon\nA1\t{lat}\t{lon}\n")
    return log.frame.latitude, log.frame.longitude


@pytest.mark.parametrize(
    ("lat", "lon", "expected"),
    [
        ("48.0°N", "11.5°E", (48, 11.5)),
        ("33,125 s", "70,5° W", (-33.125, -70.5)),
        ("N 48.25", "W3.5", (48.25, -3.5)),
        ("48°30'36\"N", "2°15'18.0\"W", (48.51, -2.255)),
        ("48° 30′ 36″ S", "2º 15’ 18’’ E", (-48.51, 2.255)),
        ("N48° 30.6'", "E 002° 15.300", (48.51, 2.255)),
        ("48:30:36", "-0°15'18''", (48.51, -0.255)),
        ("48 30 36 N", "−0.5", (48.51, -0.5)),
    ],
)
def test_spellings(read, lat, lon, expected):
    assert origin(read, lat, lon) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("lat", ["11.5°E", "-48.0°N", "N48°S", "48°75'N", "48.5°30'N", "4830.600N"])
def test_what_could_mean_two_things_is_quoted(read, lat):
    with pytest.raises(InputError, match=r"line 2 has .* not a usable coordinate"):
        origin(read, lat, "11.5")
