"""The only importer of the compiled core: it picks the build that suits this CPU."""

from __future__ import annotations

import importlib
import importlib.util
import os
from typing import TYPE_CHECKING

# Merely importing the AVX2 build can crash an older CPU, so the baseline build is asked first.
from skillinfer import _core_baseline


def _choose() -> str:
    usable = ["baseline"]
    if _core_baseline.cpu_has_avx2_and_fma() and importlib.util.find_spec("skillinfer._core_avx2"):
        usable.append("avx2")
    wanted = os.environ.get("SKILLINFER_SIMD") or usable[-1]
    if wanted not in usable:
        raise ImportError(f"SKILLINFER_SIMD is {wanted!r}, but this machine can use only {usable}")
    return wanted


INSTRUCTION_SET = _choose()

if TYPE_CHECKING:
    core = _core_baseline
else:
    core = importlib.import_module(f"skillinfer._core_{INSTRUCTION_SET}")
