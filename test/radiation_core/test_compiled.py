import os
import subprocess
import sys

CALLER = """
from radiation_core.compiled import compiled
from callee import value

@compiled
def double():
    return 2 * value()

print(double(), sum(double.stats.cache_hits.values()))
"""
CALLEE = """
from radiation_core.compiled import inlined

@inlined
def value():
    return {}
"""


def run(folder, value, **variables):
    """Return the result and the number of cache hits, and what was logged."""
    if not (folder / "caller.py").exists():  # numba watches this file's time.
        (folder / "caller.py").write_text(CALLER)
    (folder / "callee.py").write_text(CALLEE.format(value))
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    environment["PYTHONPATH"] = os.pathsep.join([os.getcwd(), *sys.path])
    command = [sys.executable, "-B", folder / "caller.py"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return done.stdout.split(), done.stderr


def test_cached_code_is_reused_until_a_callee_in_another_file_changes(tmp_path):
    results = [run(tmp_path, value)[0] for value in (1, 1, 4)]
    assert results == [["2", "0"], ["2", "1"], ["8", "0"]]


def test_the_first_run_says_that_it_compiles_and_the_second_says_nothing(tmp_path):
    first, second = (run(tmp_path, 1)[1] for _ in range(2))
    assert first.count("Compiling") == 1
    assert second == ""


def test_with_nowhere_to_cache_the_code_runs_and_says_so(tmp_path):
    # A file in the folder's place stops even root from writing there.
    blocked = tmp_path / "__pycache__"
    blocked.touch()

    result, logged = run(tmp_path, 3, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))

    assert result == ["6", "0"]
    assert "NUMBA_CACHE_DIR" in logged


def test_a_change_of_a_constant_two_imports_away_in_another_folder_is_noticed(tmp_path):
    (tmp_path / "project/far").mkdir(parents=True)
    (tmp_path / "project/near").mkdir()
    (tmp_path / "project/__init__.py").touch()
    caller = CALLER.replace("from callee", "from project.far.callee")
    (tmp_path / "project/near/caller.py").write_text(caller)
    (tmp_path / "project/far/callee.py").write_text(
        "from project.size import SIZE" + CALLEE.format("SIZE")
    )
    results = []
    for size in (1, 4):
        (tmp_path / "project/size.py").write_text(f"SIZE = {size}")
        command = [sys.executable, "-B", "-c", "import project.near.caller"]
        results.append(subprocess.check_output(command, cwd=tmp_path, text=True).split()[0])

    assert results == ["2", "8"]
