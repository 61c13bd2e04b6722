"""Dates are put on even steps and continued, and what is odd about them is handled or named."""

import logging
from datetime import date, timedelta

import numpy as np
import pytest

from backprop.errors import DataError, SettingError
from backprop.series.reading import read_series
from backprop.series.timeline import spelled
from backprop.settings import Settings

VALUES = [float(10 + n * 7 % 11) for n in range(40)]
DAYS = [date(2024, 1, 1) + timedelta(n) for n in range(40)]
ROWS = [f"{day},{value}" for day, value in zip(DAYS, VALUES, strict=True)]


@pytest.fixture
def read(folder, caplog):
    def series(rows, header="day,y", time=None, ahead=3, **options):
        caplog.set_level(logging.INFO, "backprop")
        (folder / "s.csv").write_text("\n".join([header, *rows]))
        return read_series("s.csv", Settings.of(**{"target": "y"} | options), ahead, time)

    return series


def dated(times):
    return [f"{time},{n * 7 % 11}.5" for n, time in enumerate(times)]


def coming(series):
    return spelled(series.timeline.stamps)[len(series) :]


def moments(start, unit, count=40, step=1):
    return np.datetime64(start, unit) + step * np.arange(count)


BUSINESS = np.busday_offset("2024-01-05", np.arange(40))  # up to Thursday 29 February


@pytest.mark.parametrize(
    ("times", "following", "periods"),
    [
        (DAYS, "2024-02-10 2024-02-11 2024-02-12", [7]),
        (moments("2020-01", "M"), "2023-05-01 2023-06-01 2023-07-01", [12]),
        (
            moments("2020-10", "M") - np.timedelta64(1, "D"),
            "2024-01-31 2024-02-29 2024-03-31",
            [12],
        ),
        (
            [f"{2000 + n // 4}Q{n % 4 + 1}" for n in range(40)],
            "2010-01-01 2010-04-01 2010-07-01",
            [4],
        ),
        (moments("1980-07", "M", step=12), "2020-07-01 2021-07-01 2022-07-01", []),
        (moments("2024-01-01", "D", step=7), "2024-10-07 2024-10-14 2024-10-21", []),
        (moments("2021-01-04", "D", step=28), "2024-01-29 2024-02-26 2024-03-25", [13]),
        (BUSINESS, "2024-03-01 2024-03-04 2024-03-05", [5]),
        (np.delete(BUSINESS, [3, 20]), "2024-03-01 2024-03-04 2024-03-05", [5]),
        (range(1980, 2020), "2020 2021 2022", []),
    ],
)
def test_dates_are_continued(read, times, following, periods):
    series = read(dated(times))
    assert coming(series) == following.split()
    assert [round(season.period) for season in series.timeline.seasons] == periods


def test_opening_hours_skip_nights_and_weekends(read):
    hours = (BUSINESS[:21, None] + np.arange(9, 17).astype("m8[h]")).ravel()[:-1]
    series = read(dated(hours.astype("M8[s]")))
    assert coming(series) == ["2024-02-02 16:00:00", "2024-02-05 09:00:00", "2024-02-05 10:00:00"]
    assert [season.period for season in series.timeline.seasons] == [8, 40]


def test_a_wandering_clock_keeps_to_the_hour(read):
    wander = np.random.default_rng(0).integers(-40, 40, 40).astype("m8[s]")
    series = read(dated(moments("2024-01-01", "h") + wander))
    assert coming(series)[0] == "2024-01-02 16:00:00"


def test_a_year_back_is_the_same_date_across_a_leap_day(read):
    series = read(dated(moments("2023-01-01", "D", 800)))
    stamps, year = series.timeline.stamps, series.timeline.seasons[-1]
    steps = year.back(np.array([400, 724, 790]), np.array([1, 1, 2]))
    assert spelled(stamps[[400, 724, 790]]) == ["2024-02-05", "2024-12-25", "2025-03-01"]
    assert spelled(stamps[steps]) == ["2023-02-05", "2023-12-25", "2023-03-01"]
    assert year.back(np.array([300]), 1) < 0


def test_dates_may_come_in_several_columns(read):
    hourly = [f"{13 + n // 24}/03/2004;{n % 24}.00.00;{n % 5},5" for n in range(40)]
    assert coming(read(hourly, "Date;Time;y"))[0] == "2004-03-14 16:00:00"
    monthly = [f"{2020 + n // 12},{n % 12 + 1},{n}" for n in reversed(range(40))]
    series = read(monthly, "Year,Month,y")
    assert (coming(series)[0], series.values.tolist()) == ("2023-05-01", list(range(40)))


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        (ROWS[::-1], "sorted"),
        (ROWS[1::2] + ROWS[::2], "sorted"),
        ([*ROWS[:9], ROWS[8], *ROWS[9:]], "repeat a date and its value"),
        (
            [*ROWS[:-1], f"{DAYS[-1]},{VALUES[-1] - 1}", f"{DAYS[-1]},{VALUES[-1] + 1}"],
            "lines 41 and 42",
        ),
        ([*ROWS, "2024-02-10,", "2024-02-11,"], "latest 2 rows have no y"),
        ([*ROWS, "2024-02-10,-200"], "-200 is taken as no reading"),
        ([f"{day:%m/%d/%Y},{value}" for day, value in zip(DAYS, VALUES, strict=True)], ""),
        ([f"{day:%d.%m.%y},{value}" for day, value in zip(DAYS, VALUES, strict=True)], ""),
    ],
)
def test_untidy_rows_give_the_clean_series(read, caplog, rows, note):
    series = read(rows)
    assert (series.values.tolist(), coming(series)[0]) == (VALUES, "2024-02-10")
    assert note in caplog.text


def test_gaps_and_codes_are_not_values(read, caplog):
    rows = [*ROWS[:5], *ROWS[7:20], f"{DAYS[20]},-200", f"{DAYS[21]},NA", *ROWS[22:]]
    assert np.flatnonzero(np.isnan(read(rows).values)).tolist() == [5, 6, 20, 21]
    assert "4 of 40 steps have no y, the first at 2024-01-06" in caplog.text
    assert read(rows, missing="nothing").values[20] == -200


def test_with_no_dates_a_row_is_a_step(read, caplog):
    series = read(map(str, VALUES), "y", target=None)
    assert (series.values.tolist(), coming(series)) == (VALUES, ["41", "42", "43"])
    assert "the first is the oldest" in caplog.text
    assert read(ROWS[::-1], time="none").values.tolist() == VALUES[::-1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[:17], "has 17 steps .* 3 ahead needs 18. .* --ahead 2 at most"),
        ([f"{day}," for day in DAYS], "has 0 steps"),
        ([*ROWS, *dated(DAYS)], "lines 2 and 42 give different values for 2024-01-01"),
        (["1924-01-01,5", *ROWS], "gap is from 1924-01-01 to 2024-01-01"),
        (["2023-10-01,5", *ROWS], "gap is from 2023-10-01 to 2024-01-01"),
        ([*ROWS[:4], ",12", *ROWS[5:]], "line 6: a value of y has no date"),
        (dated(f"01/{n % 12 + 1:02}/{2020 + n // 12}" for n in range(40)), "--dates day-first"),
        (dated(np.datetime64("2024-01-01", "s") + 997 * np.arange(40) ** 2), "not evenly spaced"),
        ([f"{day},high" for day in DAYS], "holds text such as 'high'"),
    ],
)
def test_what_cannot_be_settled_is_refused(read, rows, message):
    with pytest.raises(DataError, match=message):
        read(rows)


def test_falling_years_without_dates_are_refused(read):
    with pytest.raises(DataError, match="oldest first"):
        read([f"{2020 - n // 2},{'ab'[n % 2]},{n}" for n in range(40)], "year,half,y")


def test_two_columns_of_numbers_need_a_target(read):
    with pytest.raises(SettingError, match="--target"):
        read([f"{row},1" for row in ROWS], "day,y,z", target=None)


def test_a_code_is_found_in_a_series_that_spreads_wide(read):
    rows = [f"{day},{-200 if n in (9, 30) else 300 + 700 * n}" for n, day in enumerate(DAYS)]
    assert np.flatnonzero(np.isnan(read(rows).values)).tolist() == [9, 30]
    rows[0] = f"{DAYS[0]},-170"  # now it is a loss like another
    assert read(rows).values[9] == -200
