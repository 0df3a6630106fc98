"""The same cases in every run. `EMPHORA_FUZZ=50` tries fifty times as many."""

import os

from hypothesis import HealthCheck, settings

EFFORT = int(os.environ.get("EMPHORA_FUZZ", "1"))


def seeded(examples):
    return settings(
        max_examples=examples * EFFORT,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
