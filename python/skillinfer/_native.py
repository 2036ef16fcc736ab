"""The only importer of the compiled core: it picks the build that suits this CPU."""

from __future__ import annotations

import importlib
import importlib.util
import os
from typing import TYPE_CHECKING

# Merely importing a wider build can crash an older CPU, so the baseline build is asked first.
from skillinfer import _core_baseline


def usable_instruction_sets() -> list[str]:
    """The builds that are installed and that this CPU can run, the fastest last."""
    wider = {
        "avx2": _core_baseline.cpu_has_avx2_and_fma,
        "avx512": _core_baseline.cpu_has_avx512,
    }
    return ["baseline"] + [
        name
        for name, can_run in wider.items()
        if can_run() and importlib.util.find_spec(f"skillinfer._core_{name}")
    ]


def _choose() -> str:
    usable = usable_instruction_sets()
    wanted = os.environ.get("SKILLINFER_SIMD") or usable[-1]
    if wanted not in usable:
        raise ImportError(f"SKILLINFER_SIMD is {wanted!r}, but this machine can use only {usable}")
    return wanted


INSTRUCTION_SET = _choose()

if TYPE_CHECKING:
    core = _core_baseline
else:
    core = importlib.import_module(f"skillinfer._core_{INSTRUCTION_SET}")
