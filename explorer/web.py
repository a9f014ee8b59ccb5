"""The page's scripts and styles."""

from functools import cache
from importlib.resources import files


@cache
def web_asset(name: str) -> str:
    return (files("rangelab_assets") / "web" / name).read_text(encoding="utf-8")
