"""A quick share of `make simulate`. Each run takes over its process, so each has its own."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from simulation.bugs import BUGS, planted
from simulation.chaos import FAULTS

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
SEED = 7
QUICK_RUN = (f"--seed={SEED}", "--stories=50")


def simulate(*flags, hash_seed="0"):
    command = [sys.executable, "-m", "simulation", *flags]
    env = {"PYTHONHASHSEED": hash_seed}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)


def test_a_run_under_faults_has_no_violation_and_repeats_exactly():
    first, second = (simulate(*QUICK_RUN, hash_seed=each) for each in "12")
    assert first.returncode == 0, first.stdout + first.stderr
    assert first.stdout == second.stdout
    for happened in (*FAULTS, "offers completed", "instant purchases", "swaps", "bets"):
        assert re.search(rf"[1-9][\d,]*  {happened}\n", first.stdout), happened


@pytest.mark.parametrize("bug", ["forget-idempotency-keys", "show-the-key-on-delivery"])
def test_a_planted_bug_is_caught(bug):
    """In the very run that has no violation without it."""
    result = simulate(f"--bug={bug}", *QUICK_RUN)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert result.stdout.startswith(f"{bug}: seed {SEED},")


@pytest.mark.parametrize("bug", BUGS)
def test_each_bug_still_fits_the_code_and_comes_out_again(bug):
    function = BUGS[bug].function
    right = function.__code__
    with planted(bug):
        assert function.__code__.co_code != right.co_code
    assert function.__code__ is right


def test_the_auditor_shares_no_code_with_what_it_audits():
    for name in ("auditor.py", "diary.py"):
        nodes = list(ast.walk(ast.parse((ROOT / "simulation" / name).read_text())))
        modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        modules += [
            each.name for node in nodes if isinstance(node, ast.Import) for each in node.names
        ]
        assert set(modules) <= {*sys.stdlib_module_names, "collections.abc", "simulation.diary"}
