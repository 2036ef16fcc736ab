import os
import subprocess
import sys
from io import StringIO

import pandas as pd
import pytest

from skillinfer import _native

EVALUATE = """
import skillinfer as s
from skillinfer._native import INSTRUCTION_SET
methods = ["kalman", "knn", "adaptive"]
results = s.validation.held_out_evaluation(s.datasets.onet(), n_splits=1, methods=methods)
print(results.assign(build=INSTRUCTION_SET).to_csv())
"""


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize("wider", _native.usable_instruction_sets()[1:])
def test_the_instruction_sets_agree(wider):
    a, b = (
        pd.read_csv(StringIO(python(EVALUATE, SKILLINFER_SIMD=s).stdout))
        for s in ("baseline", wider)
    )
    assert (a.pop("build")[0], b.pop("build")[0]) == ("baseline", wider)
    single = a["method"] == "adaptive"
    pd.testing.assert_frame_equal(a[~single], b[~single], rtol=1e-7)
    errors = ["rmse", "crps"]
    pd.testing.assert_frame_equal(a.loc[single, errors], b.loc[single, errors], rtol=1e-3)


@pytest.mark.parametrize(
    ("avx2", "avx512", "installed", "chosen"),
    [
        (False, False, ["avx2", "avx512"], "baseline"),
        (True, False, ["avx2", "avx512"], "avx2"),
        (True, True, ["avx2", "avx512"], "avx512"),
        (True, True, ["avx2"], "avx2"),
    ],
)
def test_the_widest_build_that_can_run_is_chosen(monkeypatch, avx2, avx512, installed, chosen):
    modules = [f"skillinfer._core_{name}" for name in installed]
    monkeypatch.setattr(_native.importlib.util, "find_spec", modules.__contains__)
    monkeypatch.setattr(_native._core_baseline, "cpu_has_avx2_and_fma", lambda: avx2)
    monkeypatch.setattr(_native._core_baseline, "cpu_has_avx512", lambda: avx512)
    monkeypatch.delenv("SKILLINFER_SIMD", raising=False)
    assert _native._choose() == chosen
    monkeypatch.setenv("SKILLINFER_SIMD", "avx512")
    if chosen != "avx512":
        with pytest.raises(ImportError, match="can use only"):
            _native._choose()


def test_an_unknown_instruction_set_is_refused():
    assert "SKILLINFER_SIMD is 'sse9'" in python(EVALUATE, SKILLINFER_SIMD="sse9").stderr


def test_the_main_job_imports_no_heavy_library():
    heavy = {"scipy", "sklearn", "matplotlib", "typer", "rich", "dask", "jinja2"}
    result = python(EVALUATE + "import sys; print(*sys.modules, file=sys.stderr)")
    assert "skillinfer.validation" in result.stderr
    assert heavy.isdisjoint(result.stderr.split())
