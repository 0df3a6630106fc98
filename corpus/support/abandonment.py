"""Let a caller say that nobody waits for its work any longer."""

from collections.abc import Callable
from contextvars import ContextVar

# The explorer sets this for each request. A query with a time limit is cancelled once it returns True.
is_abandoned: ContextVar[Callable[[], bool] | None] = ContextVar("is_abandoned", default=None)
