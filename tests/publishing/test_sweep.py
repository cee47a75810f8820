import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from driftlib.cli import main
from driftlib.publishing import provenance
from driftlib.publishing.sweep_results import collect, plot

# What page.results stores, without the seconds that its imports take in every kernel.
RECORD = """
import json
def results(**columns):
    display({"application/papermill.record/text/plain": json.dumps(columns)}, raw=True,
            metadata={"scrapbook": {"name": "driftlib-results"}})
"""
posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def start():
    """Start Python with the given arguments, and end the process after the test."""
    started = []

    def start(*arguments, **options):
        started.append(subprocess.Popen([sys.executable, *map(str, arguments)], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def sweep(*arguments):
    return main(["sweep", "n.ipynb", *arguments])


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def gate(log, hold):
    """A cell that logs its point, and at x = 2 waits for as long as the file `hold` exists."""
    return f"""
import os, time
with open({str(log.parent)!r} + "/{log.name}", "a") as log:
    print(x, os.getppid(), os.getpid(), file=log)
for _ in range(3600):
    if x != 2 or not os.path.exists({str(hold.parent)!r} + "/{hold.name}"):
        break
    time.sleep(0.05)
"""


def logged(log):
    return (
        [list(map(int, line.split())) for line in log.read_text().splitlines()]
        if log.exists()
        else []
    )


def test_a_grid_gives_one_table_a_plot_and_a_record(make_notebook):
    make_notebook(
        Path("n.ipynb"),
        "C: float = 1.0\nname: str = 'a'\nseed: int = 7",
        "import pandas as pd, threadpoolctl\nfrom driftlib.publishing import page",
        "threads = max(pool['num_threads'] for pool in threadpoolctl.threadpool_info())",
        "table = pd.DataFrame({'strategy': ['p', 'q'], 'error': [C / 3, C], 'threads': threads})",
        "page.results(table)",
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENBLAS_NUM_THREADS", "2")
        assert sweep("-p", "C=1,10", "-p", "name==$^$") == 0
    assert pd.read_csv("runs/results.csv").to_dict("list") == {
        "C": [1, 1, 10, 10],
        "name": ["'=$^$"] * 4,
        "strategy": ["p", "q", "p", "q"],
        "error": pytest.approx([1 / 3, 1, 10 / 3, 10], rel=1e-14),
        "threads": [1] * 4,
    }
    assert Path("runs/results.png").read_bytes().startswith(b"\x89PNG")
    run = json.loads(Path("runs/sweep.json").read_text())["runs"][1]
    assert run["parameters"] == {"C": 10.0, "name": "=$^$", "seed": 7}
    assert run["environment"]["versions"]["pandas"] == pd.__version__
    assert "reuters-counts.tsv.xz" in run["environment"]["data"]
    assert run["files"] == {}
    assert Path("runs", run["notebook"]).exists()


def test_a_typo_stops_the_sweep_before_anything_runs(make_notebook, capsys):
    make_notebook(Path("n.ipynb"), "trials: int = 1")
    assert sweep("-p", "trails=1") == 2
    assert "Did you mean 'trials'?" in capsys.readouterr().err
    assert not Path("runs").exists()


def test_results_that_no_sweep_wrote_are_left_alone(make_notebook):
    make_notebook(Path("n.ipynb"), "x: int = 1")
    Path("results.csv").write_text("mine")
    assert sweep("--out", ".") == 2
    assert Path("results.csv").read_text() == "mine"


def test_failing_points_do_not_stop_the_others_and_are_tried_again(make_notebook, capsys):
    crash = "import os\nif x == 2: os._exit(1)"
    make_notebook(Path("n.ipynb"), "x: int = 1", RECORD, crash, "results(y=[1 / x])")
    assert sweep("-p", "x=0,2,4") == 1
    errors = capsys.readouterr().err
    assert "ZeroDivisionError" in errors and "kernel stopped" in errors
    assert Path("runs/results.csv").read_text() == "x,y\n4,0.25\n"
    assert len(list(Path("runs/notebooks").iterdir())) == 3
    assert sweep("-p", "x=0,4") == 1
    assert "1 done before, 1 to run" in capsys.readouterr().err


def test_changed_code_or_data_is_never_reused(make_notebook, capsys, monkeypatch):
    def run():
        assert sweep() == 0
        return pd.read_csv("runs/results.csv").y.item(), "1 to run" in capsys.readouterr().err

    code = """
import glob, helper
results(y=[helper.VALUE + sum(int(open(name).read()) for name in glob.glob("data/*"))])"""
    make_notebook(Path("n.ipynb"), "x: int = 1", RECORD, code)
    Path("data").mkdir()
    Path("data/a").write_text("1")
    Path("helper.py").write_text("VALUE = 10")
    assert run() == (11, True)
    assert run() == (11, False)
    Path("data/a").write_text("2")
    assert run() == (12, True)
    Path("data/b").write_text("3")
    assert run() == (15, True)
    Path("helper.py").write_text("VALUE = 100")
    assert run() == (105, True)
    make_notebook(Path("n.ipynb"), "x: int = 1", RECORD, code.replace("+", "-"))
    assert run() == (95, True)
    edited = provenance.environment() | {"library": "edited"}
    monkeypatch.setattr(provenance, "environment", lambda: edited)
    assert run() == (95, True)


@posix
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_after_an_interruption_only_the_missing_points_run(make_notebook, tmp_path, start, how):
    psutil = pytest.importorskip("psutil")
    log, hold = tmp_path / "log", tmp_path / "hold"
    hold.touch()
    make_notebook(Path("n.ipynb"), "x: int = 1", RECORD, gate(log, hold), "results(y=[x * x])")
    # A test runner started in the background passes on an ignored SIGINT.
    command = "import signal as s; s.signal(s.SIGINT, s.default_int_handler)"
    command += "; import driftlib.cli as c; exit(c.main())"
    process = start(
        "-c",
        command,
        "sweep",
        "n.ipynb",
        "-p",
        "x=1,2,3",
        "--jobs",
        1,
        stderr=subprocess.PIPE,
        text=True,
    )
    wait_for(lambda: len(logged(log)) == 2 and list(Path("runs").glob("notebooks/n*.ipynb")))
    kernel = psutil.Process(logged(log)[1][2])
    process.send_signal(getattr(signal, how))
    errors = process.communicate(timeout=60)[1]
    if how == "SIGINT":
        assert process.returncode == 130 and "Traceback" not in errors
    wait_for(lambda: not kernel.is_running() or kernel.status() == psutil.STATUS_ZOMBIE)
    assert not Path("runs/results.csv").exists()

    hold.unlink()
    assert sweep("-p", "x=1,2,3", "--jobs", "1") == 0
    assert [line[0] for line in logged(log)] == [1, 2, 2, 3]
    assert Path("runs/results.csv").read_text() == "x,y\n1,1\n2,4\n3,9\n"


# Dask's own commands also serve HTTP, by default on every interface.
SCHEDULER = """
import asyncio, distributed
async def serve():
    async with distributed.Scheduler(host="127.0.0.1", port=0, dashboard=False,
            dashboard_address="127.0.0.1:0", scheduler_file="../scheduler.json") as scheduler:
        await scheduler.finished()
asyncio.run(serve())
"""
WORKER = """
import asyncio, distributed, sys
async def serve():
    async with distributed.Worker(sys.argv[1], host="127.0.0.1", nthreads=1, dashboard=False,
            dashboard_address="127.0.0.1:0", local_directory=".") as worker:
        await worker.finished()
asyncio.run(serve())
"""


@posix
def test_a_cluster_that_loses_a_worker_gives_the_serial_results(
    make_notebook, tmp_path, start, capsys
):
    pytest.importorskip("distributed")
    log, hold, far = tmp_path / "log", tmp_path / "hold", tmp_path / "far.txt"
    code = """
import helper, random
total = helper.VALUE + int(open(path).read()) + int(open("near.txt").read())
results(y=[random.Random(x).random() + total])"""
    make_notebook(Path("n.ipynb"), "x: int = 1\npath: str = ''", RECORD, gate(log, hold), code)
    inputs = {far: "10", Path("near.txt"): "100", Path("helper.py"): "VALUE = 1000"}
    for path, text in inputs.items():
        path.write_text(text)
    grid = ["-p", "x=1,2,3", "-p", f"path={far}"]
    assert sweep(*grid, "--jobs", "1", "--out", "serial") == 0
    log.unlink()
    hold.touch()

    elsewhere, contact = tmp_path / "elsewhere", tmp_path / "scheduler.json"
    elsewhere.mkdir()
    start("-c", SCHEDULER, cwd=elsewhere)
    wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
    address = json.loads(contact.read_text())["address"]
    workers = {
        worker.pid: worker
        for worker in (start("-c", WORKER, address, cwd=elsewhere) for _ in range(2))
    }
    process = start("-m", "driftlib", "sweep", "n.ipynb", *grid, "--scheduler", address)

    wait_for(lambda: 2 in [line[0] for line in logged(log)])
    for path in inputs:  # the workers must do with what they were sent
        path.unlink()
    victim = next(worker for x, worker, _ in logged(log) if x == 2)
    workers[victim].kill()
    workers[victim].wait()
    hold.unlink()
    assert process.wait(timeout=180) == 0
    assert {worker for x, worker, _ in logged(log) if x == 2} == set(workers)
    assert Path("runs/results.csv").read_text() == Path("serial/results.csv").read_text()

    for path, text in inputs.items():
        path.write_text(text)
    capsys.readouterr()
    assert sweep(*grid, "--scheduler", address) == 0
    assert "3 done before, 0 to run" in capsys.readouterr().err


def test_a_column_named_like_a_parameter_is_kept_only_if_it_says_more():
    table = pd.DataFrame({"scenario": ["A", "B"], "C": [1.0, 1.0], "error": [0.1, 0.2]})
    merged = collect([({"C": 1.0, "scenario": "all"}, table)], ["C", "scenario"])
    assert list(merged) == ["C", "scenario", "scenario_result", "error"]
    assert merged.scenario_result.tolist() == ["A", "B"]


def test_the_plot_has_a_panel_per_setting_a_line_per_strategy_and_averages_seeds(tmp_path):
    finished = [
        (
            {"scenario": scenario, "C": C, "seed": seed},
            pd.DataFrame({"strategy": ["p", "$q^$"], "size": 5, "error": [C + seed, 0]}),
        )
        for scenario in "AB"
        for C in (1, 100)
        for seed in (0, 2)
    ]
    names = ["scenario", "C", "seed"]
    figure = plot(collect(finished, names), names)
    figure.savefig(tmp_path / "plot.png")
    assert [ax.get_title() for ax in figure.axes] == ["scenario = A", "scenario = B"]
    assert figure.axes[0].get_xscale() == "log"
    assert [line.get_xydata().tolist() for line in figure.axes[0].lines] == [
        [[1, 2], [100, 101]],
        [[1, 0], [100, 0]],
    ]


def test_a_mistyped_magic_fails_its_point(make_notebook, tmp_path, capsys):
    make_notebook(tmp_path / "n.ipynb", "k: float = 1.0", "%matplotlb inline", "print('the end')")
    assert sweep("-p", "k=1") == 1
    assert "`%matplotlb` not found" in capsys.readouterr().err


def test_links_still_lead_to_the_notebooks_neighbours(make_notebook, tmp_path):
    (tmp_path / "other one.ipynb").touch()
    links = "[a](other%20one.ipynb#top) [b](https://example.org) [c](#here)"
    code = f"from IPython.display import Markdown\nMarkdown({links!r})"
    make_notebook(tmp_path / "n.ipynb", "k: int = 1", code, prose=links)
    assert sweep() == 0
    (output,) = Path("runs/notebooks").iterdir()
    assert output.read_text().count(links.replace("(other", "(../../other")) == 2


def test_infinity_is_written_as_valid_json(make_notebook):
    make_notebook(Path("n.ipynb"), "k: float = 1.0", RECORD, "results(error=[1 / k])")
    assert sweep("-p", "k=inf,2") == 0
    assert Path("runs/results.csv").read_text() == "k,error\ninf,0.0\n2.0,0.5\n"
    files = [Path("runs/sweep.json"), *Path("runs/notebooks").iterdir()]
    assert len([json.loads(it.read_text(), parse_constant=pytest.fail) for it in files]) == 3


def test_a_mistyped_result_is_refused_early_and_deletes_nothing(make_notebook, capsys):
    def summaries():
        return [
            Path("runs", it).read_bytes() for it in ("results.csv", "results.png", "sweep.json")
        ]

    make_notebook(Path("n.ipynb"), "x: int = 1", RECORD, "results(recall=[x])")
    assert sweep("-p", "x=1") == 0
    before = summaries()
    # An earlier point tells the columns, or else the first new one.
    for values, y, finished in (("1,2", "recal", 1), ("3,4,5", "recal", 2), ("6", "speed", 3)):
        assert sweep("-p", f"x={values}", "--y", y, "--jobs", "1") == 2
        assert f"no numeric column '{y}'" in capsys.readouterr().err
        assert summaries() == before and len([*Path("runs/notebooks").iterdir()]) == finished


def test_a_second_sweep_into_one_folder_is_refused(make_notebook, tmp_path, start, capsys):
    log, hold = tmp_path / "log", tmp_path / "hold"
    hold.touch()
    make_notebook(Path("n.ipynb"), "x: int = 1", RECORD, gate(log, hold), "results(y=[x * x])")
    first = start("-m", "driftlib", "sweep", "n.ipynb", "-p", "x=2")
    wait_for(lambda: logged(log))
    assert sweep("-p", "x=3") == 2 and "Another sweep" in capsys.readouterr().err
    hold.unlink()
    assert first.wait(timeout=120) == 0
    assert Path("runs/results.csv").read_text() == "x,y\n2,4\n"


def test_rows_are_labelled_with_the_values_that_ran(make_notebook, caplog):
    cell = "from pathlib import Path\nn = (1, 1)\nf = Path('a')\nw = {0: 1}\nq = 'a == 1'"
    code = "results(value=[n[1] * w[1]], seen=[repr((n, (f / 'x').as_posix(), q))])"
    make_notebook(Path("n.ipynb"), cell, RECORD, code)
    assert sweep("-p", "n=(1,2),(1,3)", "-p", "f=new", "-p", "w={1:5,'a':0}", "-p", "q=b>2") == 0
    table = pd.read_csv("runs/results.csv")
    assert table["value"].tolist() == [10, 15]
    assert table.loc[0, ["n", "f", "seen"]].tolist() == [
        "(1, 2)",
        "new",
        "((1, 2), 'new/x', 'b>2')",
    ]
    assert "unknown parameter" not in caplog.text


def test_a_point_that_hangs_is_stopped_and_the_others_count(make_notebook, capsys):
    make_notebook(Path("n.ipynb"), "x = 1", RECORD, "while x == 2: pass", "results(value=[x])")
    assert sweep("-p", "x=1,2", "--timeout", "5") == 1
    assert pd.read_csv("runs/results.csv")["value"].tolist() == [1]
    assert "Stopped after 5 seconds" in capsys.readouterr().err


def test_only_an_exit_with_success_counts_as_one(make_notebook):
    leave = "import sys\nsys.exit(x)"
    make_notebook(Path("n.ipynb"), "x = None", RECORD, "results(value=[1])", leave, "1 / 0")
    assert sweep("-p", "x=0,none,3") == 1
    assert pd.read_csv("runs/results.csv", keep_default_na=False)["x"].tolist() == ["0", "None"]
