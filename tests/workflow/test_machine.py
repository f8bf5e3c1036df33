from types import SimpleNamespace

import psutil
import pytest

from featpop.workflow.machine import memory_budget_mb

GB = 10**9
V1 = "5:cpu:/other\n4:memory:/job/step\n"


@pytest.mark.parametrize(
    ("groups", "limits", "budget"),
    [
        (None, {}, 8000),
        ("0::/\n", {"memory.max": "max"}, 8000),
        ("0::/\n", {"memory.max": 2 * GB}, 1600),
        ("0::/job/step\n", {"job/step/memory.max": "max", "job/memory.max": GB}, 800),
        ("0::/job\n", {"job/memory.max": 99 * GB, "other/memory.max": GB}, 8000),
        (V1, {"memory/job/step/memory.limit_in_bytes": 3 * GB}, 2400),
        (V1, {"memory/memory.limit_in_bytes": GB}, 800),  # a container sees its group as the root
        (V1, {"memory/job/step/memory.limit_in_bytes": 2**63 - 4096}, 8000),
    ],
)
def test_the_budget_keeps_to_the_lowest_limit(tmp_path, monkeypatch, groups, limits, budget):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=10 * GB))
    files = {f"sys/fs/cgroup/{name}": f"{limit}\n" for name, limit in limits.items()}
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory_budget_mb(tmp_path) == budget
