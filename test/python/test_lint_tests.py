import runpy
from pathlib import Path

import pytest

check = runpy.run_path(str(Path(__file__).parents[2] / "scripts/lint_tests.py"))["check"]


@pytest.mark.parametrize(
    "text",
    [
        "RUN: not kcheck a.cu",
        "// RUN: kcheck a.cu \\\n// RUN:   | not grep stale",
        "RUN: env A=1 not kcheck a.cu",
        "RUN: ! kcheck a.cu",
        "RUN: kcheck a.cu || true",
        "RUN: cd %t && kcheck a.cu; true",
        "DEFINE: %{fails} = not kcheck",
        "RUN: %exits 2 kcheck a.cu",
        "RUN: kcheck a.cu | && true",
    ],
)
def test_a_hidden_status_is_refused(text):
    assert [number for number, _ in check(text)] == [len(text.splitlines())]


def test_exact_statuses_are_taken():
    text = """It does not run; or || so.
RUN: %exits 2 kcheck a.cu 2>&1 \\
RUN:   | grep 'is not a manifest; see || --help'
DEFINE: %{refuse} = %exits 2 kcheck
RUN: kcheck a.cu | %exits 1 grep stale && rm *.cu
"""
    assert list(check(text)) == []
