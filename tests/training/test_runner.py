"""The runner, on a made-up plan that needs no model."""

import json
from dataclasses import dataclass, field
from functools import partial

import pytest

from corpus.errors import EmphoraError
from corpus.experiments.trials import Trial, summarise
from training.experiments.runner import Results, RunOptions, TrialKey, Workload, run_plan


def square(broken, number):
    if number in broken:
        raise EmphoraError("it broke")
    return [Trial({"number": str(number)}, 1, {"square": number**2})]


@dataclass
class Squares:
    """The trial of 0 is at hand, and those of 1 to 3 need a worker."""

    needs_all: bool
    broken: tuple = ()
    name: str = "squares"
    recipe: dict = field(default_factory=lambda: {"task": "square"})
    keys = tuple(TrialKey.of({"number": str(number)}, 1) for number in range(4))

    def at_hand(self, key):
        return square((), 0)[0] if key == self.keys[0] else None

    def describe(self, version):
        return f"3 trials of {version}"

    def workload(self, waiting):
        return Workload(partial(square, self.broken), [int(json.loads(k.cell)["number"]) for k in waiting], 1)

    def progress(self, task, trials):
        return f"{task} is done"

    def results(self, trials):
        return Results(summarise(trials), summarise(trials, readable=True))


@pytest.mark.parametrize(("needs_all", "left"), [(False, 1), (True, 2)])
def test_a_second_run_does_only_what_a_failure_left(db, tmp_path, needs_all, left):
    said = []
    options = RunOptions(tmp_path, db.url, True, 1, None, said.append)
    if needs_all:
        with pytest.raises(EmphoraError, match="it broke"):
            run_plan(Squares(needs_all, broken=(2,)), options)
    else:
        assert run_plan(Squares(needs_all, broken=(2,)), options).failures == ["2: it broke"]
    assert len(db.experiment("squares").trials()) == 4 - left

    said.clear()
    results = run_plan(Squares(needs_all), options)
    assert said[:2] == [f"{left} of 3 trials of squares@1 to run, in {tmp_path}.", f"[1/{left}] 2 is done"]
    assert [row["square"] for row in results.rows.dicts()] == [0, 1, 4, 9] and not results.failures
