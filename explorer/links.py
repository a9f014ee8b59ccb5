"""Share links: a scenario and the view's state, as one versioned string after the address's #."""

import base64
import json
import zlib
from typing import Any

from pydantic import Field

from engine import InputError, Scenario
from engine.scenario import MAX_FILE_BYTES, Name
from engine.validation import Model

PREFIX = "v1."
MAX_LENGTH = 200_000


class Link(Model):
    """Each field is the store's parameter of that name."""

    scene: Scenario
    origin: Scenario | None = None
    pinned: Scenario | None = None
    tab: str = Field(default="explore", max_length=100)
    axis: str = Field(default="u", max_length=100)
    lesson: str = Field(default="", max_length=100)
    answered: bool = False
    projector: bool = False
    show_truth: bool = True
    show_circles: bool = False
    dark: bool = False
    choices: dict[Name, bool | Name | list[Name]] = Field(default_factory=dict, max_length=50)


def encode(**state: Any) -> str:
    packed = zlib.compress(Link(**state).model_dump_json().encode())
    return PREFIX + base64.urlsafe_b64encode(packed).decode().rstrip("=")


def decode(text: str) -> Link:
    if not text.startswith(PREFIX):
        raise InputError("This link is damaged, or from a newer rangelab.")
    if len(text) > MAX_LENGTH:
        raise InputError(f"This link is longer than the limit of {MAX_LENGTH:,} characters.")
    inflater = zlib.decompressobj()
    try:
        content = inflater.decompress(base64.urlsafe_b64decode(text.removeprefix(PREFIX) + "=="), MAX_FILE_BYTES)
        state = json.loads(content) if inflater.eof else None
    except (ValueError, RecursionError, zlib.error):
        state = None
    if state is None:
        raise InputError("This link is damaged or cut short.")
    return Link.of(state)
