"""Rows are learned in the order of their own times."""

import pandas as pd
import pytest

from driftlib import load
from driftlib.streams import read_stream


@pytest.mark.parametrize("flags", ["", "--every day"])
@pytest.mark.parametrize("typo", ["2024-11-16", "2004-01-16", "2204-01-16"])
@pytest.mark.parametrize("command", ["train", "update"])
def test_one_mistyped_date_does_not_stop_the_model_adapting(
    run, orders, error_on, sizes, flags, typo, command
):
    rows = orders(384)
    rows.loc[370, "when"] = pd.Timestamp(typo)
    run("train", rows if command == "train" else rows[:360], f"--time when {flags}")
    run("update", rows[360:])
    run("update", orders(96, "2024-01-17", turned=True))
    assert error_on(orders(300, "2024-06-01", turned=True)) < 0.12
    assert sum(sizes()) == 480 and len(sizes()) < 50


@pytest.mark.parametrize("flags", ["", "--every week"])
def test_rows_from_before_the_training_file_join_the_past(run, orders, error_on, sizes, flags):
    run("train", orders(300, "2024-03-01", turned=True), f"--time when {flags}")
    out, err = run("update", orders(200))
    assert "Learned 200 rows" in out and "error rose" not in err and sum(sizes()) == 500
    assert error_on(orders(300, "2024-06-01", turned=True)) < 0.06


@pytest.mark.parametrize("codes", ["%Y-%m-%d %H:%M", "%d/%m/%Y", "%b %d, %Y"])
def test_a_file_that_runs_newest_first_is_learned_from_its_end(run, orders, error_on, codes):
    def export(*parts):
        rows = pd.concat(parts)[::-1]
        return rows.assign(when=rows["when"].dt.strftime(codes))

    run("train", export(orders(200), orders(200, "2024-02-10", turned=True)))
    assert error_on(orders(300, "2024-06-01", turned=True)) < 0.1
    run("update", export(orders(200, "2024-03-10", turned=True), orders(200, "2024-04-10")))
    assert error_on(orders(300, "2024-06-01")) < 0.1


def test_without_dates_ids_that_count_down_turn_the_file_round(run, orders, error_on):
    rows = pd.concat([orders(200), orders(200, "2024-02-10", turned=True)])
    run("train", rows.drop(columns="when").assign(order_id=range(400))[::-1], "--label label")
    assert error_on(orders(300, "2024-06-01", turned=True)) < 0.1


def test_dates_that_run_both_ways_are_refused(run, orders):
    rows = orders(50).assign(due=lambda it: it["when"].to_numpy()[::-1])
    assert "--time" in run("train", rows, "--label label", status=2)[1]


def test_one_odd_file_does_not_change_how_the_next_is_read(run, orders):
    def spelled(rows, codes):
        return rows.assign(when=rows["when"].dt.strftime(f"{codes} %H:%M"))

    run("train", spelled(orders(360), "%d/%m/%Y"), "--time when --every day")
    run("update", spelled(orders(24, "2024-01-31"), "%m/%d/%Y"))
    run("update", spelled(orders(24, "2024-02-03"), "%d/%m/%Y"))
    assert len(load("m").batch_weights_) == 31 + 3
    foreign = spelled(orders(24, "2024-02-06"), "%m/%d/%Y")
    assert "--date-order" in run("update", foreign, status=2)[1]
    run("update", foreign, "--date-order month-first")
    assert len(load("m").batch_weights_) == 31 + 6


@pytest.mark.parametrize(
    "times",
    [
        "2215 2300 2345 0030 0115 0200",
        "221500 230000 234500 003000 011500 020000",
        "6w 5w 4w 3w 2w 1w",
    ],
)
def test_numbers_that_need_not_rise_with_time_are_refused(times):
    rows = pd.DataFrame({"t": times.split(), "x": [0.5, 1.5] * 3, "label": [0, 1] * 3})
    with pytest.raises(ValueError, match="keep the file's order"):
        read_stream(rows, time="t")
