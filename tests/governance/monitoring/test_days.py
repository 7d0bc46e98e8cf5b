import pandas as pd
import pytest

from fairvis import InputError
from tests.governance.monitoring.worlds import EVEN, FAILING, monitor, said, weeks

WAYS = {
    "day first": lambda days: days.dt.strftime("%d/%m/%Y"),
    "month first, with a clock": lambda days: days.dt.strftime("%m/%d/%y 11:59 PM"),
    "month names": lambda days: days.dt.strftime("%d %b %Y"),
    "an offset": lambda days: days.dt.strftime("%Y-%m-%dT23:30:00-08:00"),
    "a time zone": lambda days: days.dt.tz_localize("Asia/Tokyo"),
    "date objects": lambda days: days.dt.date,
    "Arrow dates": lambda days: days.dt.date.astype("date32[pyarrow]"),
    "categories": lambda days: days.dt.strftime("%Y-%m-%d").astype("category"),
    "digits": lambda days: days.dt.strftime("%Y%m%d").astype(int),
    "a spreadsheet's numbers": lambda days: (days - pd.Timestamp(1899, 12, 30)).dt.days + 0.75,
    "Unix seconds": lambda days: days.dt.as_unit("s").astype("int64") + 86_399,
    "Unix milliseconds": lambda days: days.dt.as_unit("ms").astype("int64"),
}


def ends(result):
    return [(str(window["end"]), window["people"]) for window in result.windows]


@pytest.mark.parametrize("way", WAYS)
def test_dates_are_read_as_people_have_them(way, policy):
    data = weeks(EVEN, EVEN)
    data["when"] = WAYS[way](pd.to_datetime(data["when"]))
    assert ends(monitor(data, policy)) == [("2025-01-12", 10_000), ("2025-01-19", 10_000)]


def test_an_order_that_cannot_be_told_is_asked_for(policy):
    data = weeks(EVEN).replace({"2025-01-06": "06/01/2025", "2025-01-12": "12/01/2025"})
    with pytest.raises(InputError, match="two ways") as caught:
        monitor(data, policy)
    assert caught.value.option == "date_order"
    assert ends(monitor(data, policy, date_order="day-first")) == [("2025-01-12", 10_000)]


def test_without_a_column_the_date_of_the_decision_is_taken_or_asked_for(policy):
    data = weeks(EVEN, EVEN).rename(columns={"when": "decided"})
    data.insert(0, "applied", "2024-06-01")
    assert ends(monitor(data, policy, time=None))[-1] == ("2025-01-19", 10_000)
    with pytest.raises(InputError) as caught:
        monitor(data.rename(columns={"applied": "start", "decided": "end"}), policy, time=None)
    assert (caught.value.option, tuple(caught.value.choices)) == ("time", ("start", "end"))


def test_blank_and_stray_dates_are_counted_and_set_no_window(policy):
    odd = pd.DataFrame({"when": [None, "soon", "2025-02-30", "2205-01-01", "1900-01-01"]})
    data = pd.concat([weeks(EVEN, FAILING), odd.assign(group="A", decision="no", people=2)])
    result = monitor(data, policy)
    assert ends(result) == [("2025-01-12", 10_000), ("2025-01-19", 10_000)]
    assert (result.rows.analysed, result.rows.excluded) == (20_000, {"no date": 6, "stray date": 4})
    assert said(result, "“2205-01-01”")


@pytest.mark.parametrize(
    ("options", "option"),
    [
        ({"time": "whenever"}, "time"),
        ({"time": "group"}, "time"),
        ({"time": "year"}, "time"),
        ({"time": "town"}, "time"),
        ({"window": "1m"}, "window"),
        ({"step": "0d"}, "step"),
        ({"looks": 0}, "looks"),
        ({"baseline": "credit@1"}, "history"),
    ],
)
def test_bad_input_names_its_option(options, option, policy):
    with pytest.raises(InputError) as caught:
        monitor(weeks(EVEN).assign(year=2025, town="Leeds"), policy, **options)
    assert caught.value.option == option
