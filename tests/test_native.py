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


@pytest.mark.skipif(not _native.core.cpu_has_avx2_and_fma(), reason="only one build can run here")
def test_both_instruction_sets_agree():
    a, b = (
        pd.read_csv(StringIO(python(EVALUATE, SKILLINFER_SIMD=s).stdout))
        for s in ("baseline", "avx2")
    )
    assert (a.pop("build")[0], b.pop("build")[0]) == ("baseline", "avx2")
    pd.testing.assert_frame_equal(a, b, rtol=1e-7)


def test_an_unknown_instruction_set_is_refused():
    assert "SKILLINFER_SIMD is 'sse9'" in python(EVALUATE, SKILLINFER_SIMD="sse9").stderr


def test_the_main_job_imports_no_heavy_library():
    heavy = {"scipy", "sklearn", "matplotlib", "typer", "rich", "dask", "jinja2"}
    result = python(EVALUATE + "import sys; print(*sys.modules, file=sys.stderr)")
    assert "skillinfer.validation" in result.stderr
    assert heavy.isdisjoint(result.stderr.split())
