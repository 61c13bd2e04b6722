"""The even steps that a series' dates lie on, continued into the future."""

from dataclasses import dataclass

import numpy as np

from backprop.core.arrays import Array
from backprop.errors import DataError
from backprop.series.seasons import Season
from backprop.tables.encoding import DAY, YEAR

WEEK = 7 * DAY
UNITS = {"week": WEEK, "day": DAY, "hour": 3600, "minute": 60, "second": 1}


@dataclass(frozen=True, eq=False)
class Timeline:
    places: Array  # the step that each row falls on
    stamps: Array  # the date or number of every step, those ahead too
    step: str  # in words
    seasons: tuple[Season, ...] = ()  # that the calendar suggests, shortest first


def spelled(stamps: Array) -> list[str]:
    """Dates as ISO 8601, with a time only if some have one."""
    if stamps.dtype.kind != "M":
        return [f"{number:.12g}" for number in stamps]
    timed = (stamps != stamps.astype("M8[D]")).any()
    return [text.replace("T", " ") for text in np.datetime_as_string(stamps, "s" if timed else "D")]


def timeline(times: Array, ahead: int, source: str) -> Timeline:
    """`times` are dates or numbers in rising order, at least two of them different."""
    if times.dtype.kind != "M":
        step = _usual(times)
        places = _places(times, step, times, source)
        stamps = times[-1] + step * (np.arange(places[-1] + 1 + ahead) - places[-1])
        return Timeline(places, stamps, f"{step:.12g}")
    seconds: Array = times.astype(np.int64)
    months = _usual(seconds) / (YEAR / 12)
    monthly = months > 0.9 and abs(months - round(months)) < 0.1
    if monthly and np.mod(np.diff(seconds), 4 * WEEK).any():
        return _by_months(times, round(months), ahead, source)
    return _by_seconds(times, ahead, source)


def _usual(ticks: Array) -> float:
    """The step between most rows. Gaps make some longer, and rounding or a slow clock uneven."""
    steps = np.diff(ticks)
    rough = np.sort(steps[steps > 0])[np.count_nonzero(steps) // 4]
    return float(steps[np.abs(steps - rough) < 0.3 * rough].mean())


def _places(ticks: Array, step: float, times: Array, source: str) -> Array:
    exact = (ticks - ticks[-1]) / step
    if -exact[0] > 10 * len(ticks):
        raise gap_error(times, source)
    if np.mean(np.abs(exact - exact.round()) > 0.25) > 0.1:
        raise DataError(
            f"{source}: the rows are not evenly spaced in time. Total or average them by day, "
            "week or month, or add --time none to take each row as one step."
        )
    places: Array = (exact.round() - exact[0].round()).astype(np.int64)
    return places


def gap_error(times: Array, source: str) -> DataError:
    at = np.diff(times).argmax()
    return DataError(
        "{}: most steps have no value; the longest gap is from {} to {}. ".format(
            source, *spelled(times[at : at + 2])
        )
        + "Correct a mistyped date, leave out the rows before the gap, "
        "or add --time none to take each row as one step."
    )


def _by_months(times: Array, step: int, ahead: int, source: str) -> Timeline:
    months = times.astype("M8[M]")
    places = _places(months.astype(np.int64), step, times, source)
    grid = months[-1] + (step * (np.arange(places[-1] + 1 + ahead) - places[-1])).astype("m8[M]")
    month, day = np.timedelta64(1, "M"), np.timedelta64(1, "D")
    days = times.astype("M8[D]")
    at_ends = np.mean(days + day == months + month) > 0.5
    usual = 30 if at_ends else np.bincount((days - months).astype(int)).argmax()
    stamps = np.minimum(grid + usual * day, grid + month - day).astype("M8[s]")
    name = {1: "month", 3: "quarter", 12: "year"}.get(step, f"{step} months")
    seasons = (Season("year", 12 // step),) if step in {1, 2, 3, 4, 6} else ()
    return Timeline(places, stamps, name, seasons)


def _by_seconds(times: Array, ahead: int, source: str) -> Timeline:
    seconds = times.astype(np.int64)
    usual = _usual(seconds)
    # A logger's clock wanders, so 3,598 seconds are an hour.
    unit, size = next(
        (unit, size)
        for unit, size in UNITS.items()
        if size == 1 or abs(round(usual / size) * size - usual) < 0.03 * usual
    )
    step = round(usual / size) * size
    name = unit if step == size else f"{step // size} {unit}s"
    places = _places(seconds, step, times, source)
    offsets = np.sort((seconds - step * places)[-100:])
    first, week = offsets[len(offsets) // 2], WEEK // step
    if np.ptp(offsets) and abs(first - round(first / size) * size) <= 0.03 * size:
        first = round(first / size) * size
    ticks = np.arange(places[-1] + 1 + ahead)
    lengths = {"day": DAY / step, "week": WEEK / step, "year": YEAR / step}
    if WEEK % step == 0 and places[-1] >= 3 * week - week // 2:
        slots = np.flatnonzero(np.bincount(places % week))
        if len(slots) < week:  # business days, or opening hours: the closed times are no steps
            weeks = np.arange((places[-1] + 1) // week + ahead // len(slots) + 2)
            ticks = (week * weeks[:, None] + slots).ravel()
            places = np.searchsorted(ticks, places)
            ticks = ticks[: places[-1] + 1 + ahead]
            days = len(np.unique((first + step * slots) // DAY % 7))
            lengths = {name: n * len(slots) / week for name, n in lengths.items()}
            lengths["day"] = len(slots) / days
            name += f" ({len(slots)} a week)"
    stamps = (first + step * ticks).astype("M8[s]")
    seasons = [Season(n, round(p)) for n in ("day", "week") if (p := lengths[n]) > 1 and p % 1 == 0]
    if 4 <= lengths["year"] < len(stamps):
        seasons.append(Season("year", lengths["year"], _years_before(stamps, step)))
    return Timeline(places, stamps, name, tuple(seasons))


def _years_before(stamps: Array, step: int) -> Array:
    """(years + 1, steps): the step on the same date so many years earlier, or -1."""
    months = stamps.astype("M8[M]")
    years = np.arange((months[-1] - months[0]).astype(int) // 12 + 2)[:, None]
    then = months - (12 * years).astype("m8[M]") + (stamps - months)
    half = np.timedelta64(step // 2, "s")
    steps: Array = np.searchsorted(stamps, then + half, "right") - 1
    return steps
