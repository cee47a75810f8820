"""``driftlib predict`` on 100,000 stories, beside a script on TfidfVectorizer and LinearSVC.

python benchmarks/predict.py STORIES

STORIES is Reuters-21578 as JSON Lines, with id, date, type, topics, title and body. Both sides
learn the first 4,000 stories. Each is then timed as a process of its own, from its start to its
CSV file, on the stories repeated to 100,000 rows. Only driftlib also uses the category ``type``.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

DRIFTLIB = str(Path(sys.executable).with_name("driftlib"))
FLAGS = "--text title,body --categorical type --label acq --time date --every day"
PEER = """
import pandas as pd
stories = pd.read_csv("stories.csv", keep_default_na=False)
stories["prediction"] = pd.read_pickle("peer.pickle").predict(stories.title + " " + stories.body)
stories[["id", "prediction"]].to_csv("out.csv", index=False)
"""


def prepare(path: Path) -> np.ndarray:
    """Write the file and both models, and return the file's labels."""
    stories = pd.read_json(path, lines=True).fillna("")
    stories["acq"] = ["acq" in topics for topics in stories["topics"]]
    past = stories[:4000]
    past.to_csv("past.csv", index=False)
    for learner in ("DriftClassifier", "adaptive_window"):
        command = [DRIFTLIB, "train", "past.csv", "--model", learner, "--learner", learner]
        subprocess.run([*command, *FLAGS.split()], check=True, capture_output=True)
    peer = make_pipeline(TfidfVectorizer(), LinearSVC())
    peer.fit(past["title"] + " " + past["body"], past["acq"])
    Path("peer.pickle").write_bytes(pickle.dumps(peer))
    many = stories.iloc[np.arange(100_000) % len(stories)]
    many[["id", "type", "title", "body"]].to_csv("stories.csv", index=False)
    return many["acq"].to_numpy()


def cost(command: list[str]) -> tuple[float, float]:
    """Return CPU seconds and peak megabytes."""
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    process = subprocess.Popen(command, env=one_thread, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    source = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        with ProcessPoolExecutor(1) as pool:  # or its peak of memory would pass to the commands
            truth = pool.submit(prepare, source).result()
        ours = [DRIFTLIB, "predict", "stories.csv", "--keep", "id", "--out", "out.csv", "--model"]
        commands = {"scikit-learn": [sys.executable, "-c", PEER]}
        commands |= {name: [*ours, name] for name in ("DriftClassifier", "adaptive_window")}
        seconds = {}
        for name, command in commands.items():
            Path("out.csv").unlink(missing_ok=True)  # predict replaces only its own output
            seconds[name], megabytes = min(cost(command) for _ in range(3))
            error = np.mean(pd.read_csv("out.csv")["prediction"] != truth)
            ratio = seconds[name] / seconds["scikit-learn"]
            print(
                f"{name:16}{seconds[name]:6.1f} s CPU ({ratio:.2f}){megabytes:6.0f} MB {error:.1%}"
            )
