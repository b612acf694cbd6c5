import csv
import dataclasses
import hashlib
import json
import shutil
from pathlib import Path

import pytest

from radiation_missions.trials.avoid import scenarios as avoid
from radiation_missions.trials.search import scenarios as search
from radiation_missions.trials.suite import figures, report, scenes
from radiation_missions.trials.suite.results import SuiteResults, SuiteRun

SAMPLE = Path(__file__).parent / "data/suite_v1.json"
DIGESTS = {"open": "652caeed", "rooms": "32815f20", "explore": "001a525c", "search": "24bf5ee1"}


def test_the_scenes_of_a_released_suite_never_change():
    digests = {}
    for name, scene in scenes.SUITES["standard-1"].items():
        staged = search.staged if name == "search" else avoid.staged
        with staged(scene.trial, scenes.FIRST_SEED + 1) as scenario:
            errand = scenario.start, scenario.goal, scenario.drift, scene.seeds, scene.methods
            dead_time = scenario.detectors[0].model.dead_time.seconds
            text = f"{scenario.world.read_text()}{errand}{dead_time:.3g}"
        assert dead_time and scenario.drift and "<nuclide>" in text
        digests[name] = hashlib.sha256(text.encode()).hexdigest()[:8]

    assert digests == DIGESTS


def test_a_ratio_is_of_the_sums_and_its_interval_is_paired():
    doses = [1, 10, 100, 1000, 10_000, 3]
    runs = [SuiteRun("s", "base", seed, True, dose, 10) for seed, dose in enumerate(doses)]
    runs += [SuiteRun("s", "half", seed, True, dose / 2, 30) for seed, dose in enumerate(doses)]
    runs[-1] = SuiteRun("s", "half", 5, False, None, None)

    _, row = figures.against_baselines(SuiteResults("x", "quick", "sources", runs))

    assert (row["dose"], *row["dose_interval"], row["time"]) == pytest.approx((0.5, 0.5, 0.5, 3))
    assert (row["runs"], row["successes"], row["broken"]) == (6, 5, 1)


def test_a_user_s_names_stay_text_in_each_file(tmp_path):
    runs = [SuiteRun("s", "=my_<b>&\\x$:A", 0, True, 1, 1)]
    rows = figures.against_baselines(SuiteResults("x", "quick", "sources", runs))

    page, table, latex, _ = report.files_of(rows, "title", "", [], tmp_path).values()

    assert "my_&lt;b&gt;&amp;" in page and "'=my_" in table
    assert r"{=my\_<b>\&\textbackslash{}x\$:A}" in latex


def test_the_suite_gives_one_table_and_keeps_its_runs(gzrad, tmp_path, monkeypatch):
    whole = scenes.SUITES["standard-1"]["open"]
    plain = dataclasses.replace(whole.trial, nuclides=False)
    small = whole._replace(trial=plain, methods=("unaware", "ours"), seeds={"quick": 2})
    monkeypatch.setitem(scenes.SUITES["standard-1"], "open", small)
    given = "trial", "suite", "--scenes", "open", "--workers", 1, "-o", tmp_path

    status, out, _ = gzrad(*given, "--estimator", "interpolation")

    _, ours = csv.DictReader((tmp_path / "suite.csv").read_text().splitlines())
    runs = json.loads((tmp_path / "suite.json").read_text())["runs"]
    sums = [sum(r["dose"] for r in runs if r["method"] == name) for name in ("ours", "unaware")]
    assert status == 0 and float(ours["dose"]) == pytest.approx(sums[0] / sums[1])
    assert out.index("Dose ratio") < out.index("Wrote") and sums[0] < sums[1] / 2
    assert (tmp_path / "suite.tex").read_text().count(r"\\") == 3


def test_two_folders_are_compared_on_the_seeds_that_they_share(gzrad, tmp_path):
    stored = json.loads(SAMPLE.read_text())
    stored["runs"] = [run | {"dose": 3 * run["dose"]} for run in stored["runs"][1:]]
    for name in "ab":
        (tmp_path / name).mkdir()
    shutil.copy(SAMPLE, tmp_path / "a/suite.json")
    (tmp_path / "b/suite.json").write_text(json.dumps(stored))
    given = "trial", "suite", "--compare", tmp_path / "a", tmp_path / "b"

    table = json.loads(gzrad(*given, "-o", tmp_path / "both", "--json")[1])["table"]

    assert [(row["scene"], row["runs"]) for row in table] == [("rooms", 1), ("search", 1)]
    assert [row["dose"] for row in table] == pytest.approx([3, 3])
    assert gzrad(*given, "-o", tmp_path / "a")[0] == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"suite": "standard-2"}, "the second of standard-2"),
        ({"version": 2}, "it has version 2"),
        ({"runs": [{"dose": 1}]}, "not the results of gzrad trial suite"),
        ({"runs": []}, "no scene and method in common"),
    ],
)
def test_what_cannot_be_compared_is_refused(gzrad, write, tmp_path, change, message):
    other = write(json.dumps(json.loads(SAMPLE.read_text()) | change), "suite.json")

    status, _, err = gzrad("trial", "suite", "--compare", SAMPLE, other, "-o", tmp_path / "out")

    assert status == 2 and message in err
