"""The time column gives the right order, or a refusal that names a flag."""

import random
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import openpyxl
import pandas as pd
import pytest

from driftlib.streams import read_stream


def read(times, **options):
    frame = pd.DataFrame({"when": pd.Series(times, dtype=object), "position": range(len(times))})
    options |= {"time": "when", "columns": "position", "encode": False}
    return read_stream(frame.assign(label="a"), **options)


def order(times, **options):
    return [int(at) for batch in read(times, **options) for at in batch.X["position"]]


def moments(times, **options):
    return [str(start) for start in read(times, batch_size=1, **options).starts]


def spelled(moment, codes):
    hours = moment.utcoffset() / timedelta(hours=1)
    own = {"%q": f"GMT{hours:+g}", "%:z": moment.isoformat()[-6:], "%s": int(moment.timestamp())}
    own |= {"%-d": moment.day, "%-m": moment.month, "%-I": moment.hour % 12 or 12}
    for code, value in own.items():
        codes = codes.replace(code, str(value))
    return moment.strftime(codes)


# These leave no doubt, so they must be read.
PLAIN = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S%:z",
    "%Y-%m-%d %H:%M:%S.%f%z",
    "%Y%m%dT%H%M%S%z",
    "%Y/%m/%d %-I:%M:%S %p %q",
    "%Y.%m.%d %H.%M",
    "%Y-%m-%d_%H-%M-%S",
    "%Y年%-m月%-d日 %H:%M",
    "%d.%m.%Y %H:%M",
    "%a, %d %b %Y %H:%M:%S %z (%Z)",
    "%a %b %d %H:%M:%S %z %Y",
    "%a %b %d %Y %H:%M:%S GMT%z (Local Time)",
    "%a %b %-d %H:%M:%S %Y",
    "%A, %B %-d, %Y at %-I:%M %p",
    "%d/%b/%Y:%H:%M:%S %z",
    "%d%b%Y:%H:%M:%S",
    "%d %B %Y",
    "%b %Y",
    "%m/%Y",
    "%Y-%m",
    "%Y%m%d",
    "%s",
    # The order of day and month is plain here, as every sample has a day above 12.
    *("%d/%m/%Y %H:%M", "%-m/%-d/%y %-I:%M %p", "%d-%m-%y %H:%M", "%d.%m.%y", "%y%m%d"),
    "%d-%b-%y %I.%M.%S %p",
]
# Whether these are read depends on the sample, or on the name of its zone.
EITHER = ["%m.%d.%Y", "%Y-%m-%d %H:%M %Z", "%Y.%-m"]
REFUSED = [
    *("%y.%m.%d", "%y/%m/%d %H:%M", "%y-%b-%d", "%Y-%d-%m", "%H:%M %d/%m/%Y"),
    *("%b-%y", "%B %y", "%y-%b", "%m.%Y", "%m.%y", "%m/%y", "%G-W%V", "%V.%G"),
    *("%m%Y", "%d%m%Y", "%m%d%Y", "%d%m%y", "%d%m%Y%H%M"),
]
YEARLESS = ["%b %d %H:%M:%S", "%d %b", "%B %-d", "%d.%m", "%d.%m.", "%m/%d %H:%M", "%m%d", "%m.%d"]
BACK = {  # when the clocks went back
    "Europe/Berlin": datetime(2023, 10, 29, 1, tzinfo=UTC),
    "America/Chicago": datetime(2021, 11, 7, 7, tzinfo=UTC),
    "Europe/London": datetime(2011, 10, 30, 1, tzinfo=UTC),
}


def winter(seed):
    """Times in order through the hour that comes twice, and on into a new year."""
    draw = random.Random(seed)
    zone, change = draw.choice([*BACK.items()])
    minutes = [-70, -40, -10, 5, 35, 65]
    days = draw.sample(range(-20, draw.choice([75, 200, 500])), draw.choice([8, 40]))
    minutes += [1440 * day + draw.randrange(200, 1000) for day in [*days, 70]]
    return [(change + timedelta(minutes=at)).astimezone(ZoneInfo(zone)) for at in sorted(minutes)]


def samples(codes):
    """Yield cells, oldest first, newest first and shuffled, each with their order in time."""
    for seed in range(4):
        times = winter(seed)
        cells = [spelled(moment, codes) for moment in times]
        yield cells, list(range(len(cells)))
        yield cells[::-1], list(range(len(cells)))[::-1]
        by_day = {cell: time for cell, time in zip(cells, times, strict=True) if time.hour > 3}
        cells = random.Random(seed).sample(sorted(by_day), len(by_day))
        yield cells, sorted(range(len(cells)), key=lambda at: by_day[cells[at]])


@pytest.mark.parametrize("codes", PLAIN)
def test_these_spellings_are_read(codes):
    for cells, expected in samples(codes):
        assert order(cells) == expected, cells


@pytest.mark.parametrize("codes", REFUSED + YEARLESS)
def test_these_spellings_are_refused_with_a_flag(codes):
    for cells, _ in samples(codes):
        with pytest.raises(ValueError, match=r"^.*\(--(date|time).*$"):
            order(cells)


@pytest.mark.parametrize("codes", EITHER)
def test_these_spellings_are_read_where_the_sample_leaves_no_doubt(codes):
    read_rightly = []
    for cells, expected in samples(codes):
        with suppress(ValueError):
            read_rightly.append(order(cells) == expected)
    assert len(read_rightly) >= 4 and all(read_rightly)


@pytest.mark.parametrize("codes", [codes for codes in REFUSED + EITHER if "%Z" not in codes])
def test_a_format_settles_every_doubt(codes):
    cells = [spelled(moment, codes) for moment in winter(1)]
    assert order(cells, date_format=codes) == list(range(len(cells)))


@pytest.mark.parametrize(
    ("cells", "option", "value", "first"),
    [
        (["Nov-21", "Dec-21", "Jan-22"], "date_format", "%b-%y", "2021-11-01"),
        (["Oct-21", "Nov-21", "Dec-21"], "date_format", "%b-%y", "2021-10-01"),
        (["21 October", "21 November"], "date_format", "%y %B", "2021-10-01"),
        (["11.2021", "12.2021", "01.2022"], "date_format", "%m.%Y", "2021-11-01"),
        (["11,2021", "12,2021", "1,2022"], "date_format", "%m,%Y", "2021-11-01"),
        ([12.202, 1.2021], "date_format", "%m.%Y", "2020-12-01"),
        ([24122023, 1012024], "date_format", "%d%m%Y", "2023-12-24"),
        (["52.2023", "1.2024"], "date_format", "%V.%G", "2023-12-25"),
        (["23.12.24", "23.12.31", "24.01.08"], "date_order", "year-first", "2023-12-24"),
        (["23/10/22 15:42"], "date_order", "year-first", "2023-10-22"),
        (["1 Jul 2024 9:00 BST"], "time_zone", "Europe/London", "2024-07-01 09:00"),
    ],
)
def test_a_refusal_names_the_option_that_then_reads_the_dates(cells, option, value, first):
    with pytest.raises(ValueError, match=re.escape(f"{option}={value!r}")):
        read(cells)
    assert moments(cells, **{option: value})[0].startswith(first)
    assert order(cells, **{option: value}) == list(range(len(cells)))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2024/01/01 9:00:00 AM GMT+2", "2024-01-01 07:00:00"),
        ("2024-01-01 09:00 UTC-03:30", "2024-01-01 12:30:00"),
        ("2024-01-01 09:00 (UTC+01:00)", "2024-01-01 08:00:00"),
        ("1 Jan 2024 12:05 a.m. EST", "2024-01-01 05:05:00"),
        ("Sept. 3rd, 2024, 12pm", "2024-09-03 12:00:00"),
        ("2024-01-01T09:00:00.25+01:00[Europe/Paris]", "2024-01-01 08:00:00.250000"),
        ("2024-01-01 24:00", "2024-01-02 00:00:00"),
        ("Oct '21", "2021-10-01 00:00:00"),
        ("24.12.23", "2023-12-24 00:00:00"),
    ],
)
def test_single_dates(cell, expected):
    assert moments([cell]) == [expected]


def test_spellings_may_be_mixed_where_each_is_plain():
    assert order(["Jan 5, 2024", "2024-01-03T10:00Z", "14/01/2024", "2024-01-02"]) == [3, 1, 0, 2]


def test_months_with_dots_are_day_first_even_when_shuffled():
    assert order(["01.02.22", "01.11.21", "01.01.25", "01.12.21"]) == [1, 3, 0, 2]


def test_one_mistyped_date_does_not_change_the_order_of_day_and_year():
    with pytest.raises(ValueError, match="'31.02.24' in row 3"):
        read(["15.01.24", "28.01.24", "31.02.24", "05.03.24"])


def test_dates_without_a_year_are_read_only_within_one():
    assert order(["Mar 05 10:00", "Feb 29 09:00", "Mar 01 08:00"]) == [1, 2, 0]
    assert "no year" in repr(read(["Mar 5", "Nov 6"]))
    for options in ({}, {"date_format": "%b %d %H:%M"}):
        with pytest.raises(ValueError, match="no year.*--time"):
            read(["Dec 31 10:00", "Jan 01 10:00"], **options)
    with pytest.raises(ValueError, match="Weeks cannot be told"):
        read(["Mar 5", "Mar 6"], every="week")


@pytest.mark.parametrize(
    "numbers",
    [range(100_150, 100_250), range(40_950, 41_050), [0.5, 1.25, 10.75], [231231, 240101], [3, 12]],
)
def test_other_numbers_are_an_order(numbers):
    shuffled = random.Random(0).sample(list(numbers), len(numbers))
    assert [shuffled[at] for at in order(shuffled)] == list(numbers)


def test_numbers_that_look_like_dates_or_start_again_are_sorted_on_request():
    assert order([12.2021, 1.2022], date_format="number") == [1, 0]
    for weeks in ([51, 52, 1, 2], [2, 1, 52, 51]):
        with pytest.raises(ValueError, match="start again after 52"):
            read(weeks)
    assert order([51, 52, 1, 2], date_format="number") == [2, 3, 0, 1]
    assert order([1, 12, 1, 12]) == [0, 2, 1, 3]  # two customers, each from the first month


TOKYO = pd.date_range("2024-03-04", periods=8, freq="6h", tz="Asia/Tokyo")


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "asia/tokyo", "UTC+9", "+09:00"])
@pytest.mark.parametrize("write", [pd.Timestamp.isoformat, pd.Timestamp.timestamp, lambda it: it])
def test_days_are_cut_in_utc_with_a_note_or_in_the_zone_that_is_named(write, zone):
    cells = [*map(write, TOKYO)]
    in_utc, local = read(cells, every="day"), read(cells, every="day", time_zone=zone)
    assert [len(batch.y) for batch in in_utc] == [2, 4, 2]
    assert "Days are cut in UTC" in repr(in_utc) and "--time-zone" in repr(in_utc)
    assert [len(batch.y) for batch in local] == [4, 4] and "UTC" not in repr(local)
    assert local.starts == [pd.Timestamp("2024-03-04"), pd.Timestamp("2024-03-05")]


def test_local_times_are_cut_as_they_are():
    stream = read(TOKYO.tz_localize(None).astype(str), every="day", time_zone="America/Lima")
    assert [len(batch.y) for batch in stream] == [4, 4]


def test_a_zone_orders_the_hour_that_comes_twice_by_its_name():
    cells = ["2023-11-05 01:10 CST", "2023-11-05 01:50 CDT", "2023-11-05 00:30 CDT"]
    assert order(cells, time_zone="America/Chicago") == [2, 1, 0]
    with pytest.raises(ValueError, match="not one of Asia/Tokyo"):
        read(cells, time_zone="Asia/Tokyo")


@pytest.mark.parametrize("day", ["2023-10-29", "Oct 29"])
def test_the_hour_that_comes_twice_keeps_the_files_order(day):
    cells = [f"{day} {at}" for at in ("01:00", "02:20", "02:50", "02:10", "02:40", "04:00")]
    assert order(cells) == [0, 1, 2, 3, 4, 5] == order(cells[::-1])[::-1]
    assert "comes twice" in repr(read(cells))


def test_a_step_back_on_an_ordinary_night_is_sorted():
    assert order([f"2023-10-18 {at}" for at in ("01:00", "02:50", "02:10", "04:00")]) == [
        0,
        2,
        1,
        3,
    ]


def test_a_time_without_a_zone_among_others_needs_one():
    cells = ["2024-01-01 12:00+09:00", "2024-01-01 10:00"]
    with pytest.raises(ValueError, match="zone is missing.*--time-zone"):
        read(cells)
    assert order(cells, time_zone="Asia/Tokyo") == [1, 0]
    with pytest.raises(ValueError, match="zone is missing.*--time-zone"):
        read(["2024-01-01 12:00+09:00", "2024-03-01 20:00"])


def test_twelve_hours_without_am_and_pm():
    cells = [f"2024-01-0{day} {hour}:00" for day in (1, 2) for hour in (9, 12, 1)]
    with pytest.raises(ValueError, match="AM and PM"):
        read(cells)


def test_dates_that_a_spreadsheet_has_half_converted(tmp_path):
    def workbook(first, second):
        book = openpyxl.Workbook()
        for row in [("when", "x", "y"), *((it, 1, "a") for it in (first, second, "13/04/2024"))]:
            book.active.append(row)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    with pytest.raises(ValueError, match="swapped day and month"):
        read_stream(workbook(datetime(2024, 11, 4), datetime(2024, 12, 4)), time="when")
    sound = workbook(datetime(2024, 4, 11), datetime(2024, 4, 12))
    stream = read_stream(sound, time="when", every="day", date_format="%d/%m/%Y")
    assert [start.day for start in stream.starts] == [11, 12, 13]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"date_format": "dd.MM.yyyy"}, "codes of strptime"),
        ({"date_format": "mixed"}, "codes of strptime"),
        ({"date_format": "%Y-%M-%d"}, "codes of strptime"),
        ({"date_format": "%Y-%m-%m"}, "codes of strptime"),
        ({"date_format": "%d.%m.%Y"}, "'2024-01-03' in row 1, which is not a date written"),
        ({"date_format": "number"}, "among numbers"),
        ({"date_format": "%Y", "date_order": "day-first"}, "not both"),
        ({"time_zone": "Tokyo"}, "Did you mean 'Asia/Tokyo'"),
    ],
)
def test_a_mistaken_option(options, message):
    with pytest.raises(ValueError, match=message):
        read(["2024-01-03"], **options)
