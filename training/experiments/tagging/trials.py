"""Train and score one trial in a worker. It leaves its result in its folder, for a later run to find."""

import fcntl
import json
import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from corpus.errors import EmphoraError
from corpus.experiments.trials import Trial
from corpus.support.atomic import whole_file
from training.data.sources import open_source
from training.experiments.workers import begin_trial
from training.tagger.held_out import separate
from training.tagger.settings import Settings
from training.tagger.workflow import (
    fingerprint,
    train_from,
)


@dataclass(frozen=True)
class TrialJob:
    """All that a worker needs for one trial. `datasets` names the main one, and then any auxiliary one."""

    cell: dict[str, str]
    task: str
    settings: Settings
    datasets: list[str]
    fingerprint: str
    folder: Path
    keep_model: bool

    @property
    def result(self) -> Path:
        return self.folder / "result.json"

    def __str__(self) -> str:
        return f"{' '.join(self.cell.values())} seed {self.settings.seed}"


def run_trial(job: TrialJob, split: str, db: str | Path | None, device: str | None) -> list[Trial]:
    """Train the trial unless it is done. It is locked, because two labels or two commands may share it."""
    device = begin_trial(job.folder, device)
    with (job.folder / ".lock").open("w") as lock:
        with suppress(OSError):  # some clusters' file systems have no locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not job.result.exists():
            _train(job, db, device)
    # Read here: on a network file system, the command may not see a new file for a minute.
    return [read_trial(job, split)]


def _train(job: TrialJob, db: str | Path | None, device: str) -> None:
    checkpoint = job.folder / "checkpoint"
    with ExitStack() as stack:
        main, *others = (stack.enter_context(open_source(reference, db)) for reference in job.datasets)
        aux = next(iter(others), None)
        if fingerprint(job.task, main, aux, job.settings) != job.fingerprint:
            raise EmphoraError(
                "its vectors, encoder or datasets have changed since the experiment began, "
                "or the worker does not see the same files as the command"
            )
        data = separate(main, aux)
        model = train_from(job.task, data, job.settings, checkpoint, device)
        test = model.score(data.main, "test")
        result = {"dev": model.about["dev"], "test": test, "curve": model.about["curve"]}
    if job.keep_model:
        shutil.rmtree(job.folder / "model", ignore_errors=True)
        model.save(job.folder / "model")
    with whole_file(job.result) as draft:
        draft.write_text(json.dumps(result), encoding="utf-8")
    checkpoint.unlink()


def read_trial(job: TrialJob, split: str) -> Trial:
    try:
        result, model = json.loads(job.result.read_bytes()), job.folder / "model"
        return Trial(
            job.cell,
            job.settings.seed,
            result[split],
            result["curve"],
            str(model) if model.exists() else None,
        )
    except (ValueError, LookupError):
        raise EmphoraError(f"{job.result} is damaged; delete it to run that trial again") from None
