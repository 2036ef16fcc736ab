"""The CPU time that Linux's control groups allow, as in a container or a batch job."""

from __future__ import annotations

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath


@cache
def cpu_quota(root: str = "/") -> int | None:
    """In CPUs, rounded up: the least of this process's group and those above it. None for none."""
    try:
        memberships = os.fsdecode(Path(root, "proc/self/cgroup").read_bytes()).splitlines()
    except OSError:
        return None
    quotas = []
    for membership in memberships:
        _, controllers, name = membership.split(":", 2)
        if not controllers:  # version 2
            mount, files = "", ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, files = "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # A container may have its own group mounted as the top one, so any of these may be absent.
        group = PurePosixPath(name.lstrip("/"))
        for each in (group, *group.parents):
            folder = Path(root, "sys/fs/cgroup", mount, each)
            with suppress(OSError, ValueError):
                text = " ".join((folder / file).read_text(encoding="ascii") for file in files)
                time, period = map(int, text.split())  # without a limit, the time is "max" or −1
                if time > 0:
                    quotas.append(math.ceil(time / period))
    return min(quotas, default=None)
