"""What a column's name says: its role, its unit and, in a wide table, its anchor."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

from engine.errors import InputError
from engine.logs.reading.options import METRES, SECONDS, quote, some

# Names without their spaces and punctuation. Where a table has several of one role, the earliest wins.
ROLES = {
    "fix": "fix fixid fixno fixnumber epoch burst scan scanid point pointid testpoint location locationid round cycle",
    "time": "stamp timestamp time datetime unixtime epochtime times elapsed elapsedtime utc t ts millis "
    "rangingtimestamp",
    "date": "date day",
    "tag": "tag tagid tagname",
    "anchor": "anchor anchorid anchorname anchorno anchors anchoraddress ap apid apname accesspoint beacon beaconid "
    "responder responderid bssid station basestation mac macaddress address addr node nodeid name label id",
    "range": "range ranges distance dist rtt d r",
    "x": "anchorx xanchor ax apx x posx xpos positionx xposition xcoord easting east truex xtrue gtx tagx",
    "y": "anchory yanchor ay apy y posy ypos positiony yposition ycoord northing north truey ytrue gty tagy",
    "z": "anchorz zanchor az apz z posz zpos positionz zposition zcoord height altitude alt elevation h",
    "lat": "anchorlat lat latitude latdeg latitudedeg",
    "lon": "anchorlon lon lng long longitude londeg longitudedeg",
}
_KNOWN = {name: (role, rank) for role, names in ROLES.items() for rank, name in enumerate(names.split())}
_SPELLED_UNITS = {"μs": "us", "millis": "ms", "sec": "s", "secs": "s", "seconds": "s"}
_SPELLED_UNITS |= {"feet": "ft", "inch": "in", "inches": "in"} | {
    f"{prefix}{word}{plural}": unit
    for prefix, unit in [("", "m"), ("centi", "cm"), ("milli", "mm"), ("kilo", "km")]
    for word in ("metre", "meter")
    for plural in ("", "s")
}
_UNITS = "|".join([*_SPELLED_UNITS, *METRES, *SECONDS])
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]$")
_SUFFIX = re.compile(rf"(?:(?i:[ _/-](?:in[ _])?({_UNITS}))|(?<=[a-z])(Mm|MM|Cm|CM|Ms|Millis|Ns|Meters))$")
_RANGE_WORD = re.compile(r"(?i)(?:distance|dist|range|rtt)(?:[ _]to(?=[ _]))?|^[dr]_?(?=\d+$)")
_NOT_A_READING = re.compile(r"(?i)std|sigma|var|err|qual|true|truth|real|actual|ref|expected|status|count|rate|\bgt")


@dataclass(frozen=True)
class Heading:
    text: str  # as typed
    name: str  # without its unit
    unit: str = ""  # a key of METRES or SECONDS, whatever else stood in brackets, or nothing
    role: str = ""
    rank: int = 0  # -1 when the user chose it

    @property
    def anchor(self) -> str:
        """The name without its word for a range: "AP1" for "AP1 RTT(mm)"."""
        return _RANGE_WORD.sub("", self.name).strip(" _-.:/")


def unit_named(text: str) -> str:
    unit = text.strip(" ()[]").lower().removeprefix("in ")
    return _SPELLED_UNITS.get(unit, unit)


@lru_cache(maxsize=4096)
def heading(text: str) -> Heading:
    name = unicodedata.normalize("NFKC", text[:200]).strip().lstrip("%# ")
    name = re.sub(r"(?i)^field\.", "", name)  # as ROS exports them
    unit = ""
    if match := _BRACKETED.search(name) or _SUFFIX.search(name):
        name, unit = name[: match.start()].strip(), unit_named(match[match.lastindex or 0])
    role, rank = _KNOWN.get(re.sub(r"[\W_]|(?<=coord)inate", "", name.lower()), ("", 0))
    if not role and _RANGE_WORD.search(name) and not _NOT_A_READING.search(name.replace("_", " ")):
        role, rank = "range", len(ROLES["range"])
    return Heading(text.strip(), name, unit, role, rank)


def names_in_order(columns: str | None) -> list[Heading]:
    """The headings that `--columns time,-,range` stands for; none when it holds ROLE=COLUMN pairs."""
    return [heading(name) for name in columns.split(",")] if columns and "=" not in columns else []


def with_roles(headings: list[Heading], columns: str, option: str) -> list[Heading]:
    """Apply `range=dist,fix=2`: a column, named or counted from 1, takes a role; the role `skip` takes it away."""
    chosen = list(headings)
    for pair in columns.split(","):
        left, _, right = (part.strip() for part in pair.partition("="))
        new = heading(left)
        if not right or not (new.role or left == "skip"):
            raise InputError(f"{option} needs ROLE=COLUMN, not {quote(pair)}. The roles: {', '.join(ROLES)}, skip.")
        found = [i for i, old in enumerate(headings) if right.lower() in (old.text.lower(), old.name.lower())]
        found = found or [i for i in range(len(headings)) if right in (str(i + 1), f"#{i + 1}")]
        if not found:
            known = some((quote(old.text) if old.text else i for i, old in enumerate(headings, 1)), 12)
            raise InputError(f"{option} names {quote(right)}, but the columns are {known}.")
        old = headings[found[0]]
        name = new.name if new.role == "range" and new.anchor else "" if left == "skip" else old.name
        chosen[found[0]] = replace(old, name=name, unit=new.unit or old.unit, role=new.role, rank=-1)
    return chosen
