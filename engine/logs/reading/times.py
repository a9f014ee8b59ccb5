"""Dates and clock times as seconds."""

import re
import warnings

import numpy as np
import pandas as pd

from engine.arrays import Floats

DAY = 86_400.0

_CLOCK = re.compile(
    r"(?i)(?P<date>.*?)[ T_]*(?<![\d:])(?P<hours>\d{1,2}):(?P<minutes>\d\d)(?::(?P<seconds>\d\d))?"
    r"(?:[.,:](?P<fraction>\d+))? ?(?P<half>[AP]M)? ?(?:Z|UTC|GMT)?(?:(?P<east>[+-])(?P<zone>\d\d):?(?P<part>\d\d)?)?"
)


def epoch_scale(stamps: Floats) -> float | None:
    """The unit, in seconds, in which these numbers are Unix times of this century or so."""
    typical = np.median(stamps) if len(stamps) else 0.0
    return next((scale for scale in (1.0, 1e-3, 1e-6, 1e-9) if 9e8 < typical * scale < 5e9), None)


def read_dates(texts: np.ndarray) -> Floats:
    """Seconds since 1970, or since midnight where there is no date; NaN where a cell is neither."""
    if re.match(r"\d{4}-\d\d-\d\d", texts[0]):
        stamps = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        if stamps.notna().all():
            return (stamps - pd.Timestamp(0, tz="UTC").as_unit("s")).total_seconds().to_numpy()
    codes, distinct = pd.factorize(texts)
    parts = [_date_and_clock(text) for text in distinct]
    date_codes, dates = pd.factorize(np.array([date for date, _ in parts], dtype=object))
    seconds = (np.array([clock for _, clock in parts]) + _midnights(dates)[date_codes])[codes]
    known = np.isfinite(seconds)
    if list(dates) == [""]:
        seconds[known] = np.unwrap(seconds[known], period=DAY)  # a clock that passes midnight
    return seconds


def _date_and_clock(text: str) -> tuple[str, float]:
    match = _CLOCK.fullmatch(text[:60])
    if not match:  # a workbook writes midnight as a bare date
        return (text, 0.0) if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else ("", np.nan)
    date, hours, minutes, seconds, fraction, half, east, zone, part = match.groups("")
    if fraction and not seconds:  # a stopwatch's 12:34.5
        hours, minutes, seconds = "0", hours, minutes
    hour = int(hours) % 12 + 12 * (half.upper() == "PM") if half else int(hours)
    ahead = int(f"{east}1") * (3600 * int(zone) + 60 * int(part or 0)) if zone else 0
    return date, 3600 * hour + 60 * int(minutes) + float(f"{seconds or 0}.{fraction}") - ahead


def _midnights(dates: np.ndarray) -> Floats:
    """Only order and pauses matter, so 01/02 and 02/02 are read whichever way puts them closer together."""
    readings = []
    for day_first in (False, True):
        with warnings.catch_warnings(action="ignore"):  # pandas remarks on each guess
            days = pd.to_datetime(
                pd.Series(dates[:5000]), format="mixed", dayfirst=day_first, errors="coerce", utc=True
            )
        seconds = np.full(len(dates), np.nan)
        seconds[: len(days)] = [np.nan if pd.isna(day) else day.timestamp() for day in days]
        readings.append(np.where(dates == "", 0.0, seconds))
    year_first = any(date[:4].isdigit() for date in dates)
    return readings[0] if year_first else min(readings, key=lambda days: np.ma.masked_invalid(days).std())
