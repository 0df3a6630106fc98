"""Write a file or a folder whole or not at all, even if the process is killed or the power fails.

The work is done in a hidden folder on the same disk, which is locked for as long as its writer lives. So
writers of one target take turns, and what a dead one left can be told from live work, and cleared away.
"""

import errno
import fcntl
import hashlib
import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Container, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from corpus.errors import EmphoraError, about_file

_HIDDEN = ".emphora-draft"
_SCRATCH = "emphora-scratch"
_LOCK, _DRAFT = "lock", "draft"
# Entries wait in these on their way out of a folder and into it. The file `last` is in the second of each.
_OLD, _NEW = ("old", "old-last"), ("new", "new-last")
_SYNCS_AT_ONCE = 16  # a disk serves them with one flush


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a path of the same name to write to. If all goes well, that file replaces `path`."""
    with _drafting(_beside(path), path) as folder:
        yield folder / path.name
        sync(folder / path.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        (folder / path.name).replace(path)
        sync(path.parent)


@contextmanager
def whole_folder(folder: Path, last: str, replacing: Iterable[str] = ()) -> Iterator[Path]:
    """Give an empty folder to write in, whose content becomes that of `folder` if all goes well.

    A `folder` that exists stays, since it may be a mount point or the shell's own. The entries named in
    `replacing` leave it and the new ones move in; it holds the file `last` only while it is whole.
    """
    settle(folder)
    hidden = folder / _HIDDEN
    with _drafting(hidden if folder.exists() else _beside(folder), folder) as draft:
        yield draft
        with ThreadPoolExecutor(_SYNCS_AT_ONCE) as threads:
            list(threads.map(sync, [draft, *draft.rglob("*")]))
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(folder)
            for parent in folder.parents:
                if parent.is_relative_to(draft.parents[1]):
                    sync(parent)
            return
        # Another writer may have made the folder since the draft was begun beside it.
        with nullcontext() if draft.parent == hidden else _held(hidden):
            _move(folder, hidden / _OLD[1], [last])
            _move(folder, hidden / _OLD[0], list(replacing))
            _move(draft, hidden / _NEW[1], [last])
            draft.rename(hidden / _NEW[0])  # now `_empty` moves the new entries in, not the old back
            sync(hidden)


def settle(folder: Path) -> None:
    """Finish or clear away what killed writers left in and beside `folder`. Call it before judging that."""
    _sweep([folder / _HIDDEN])
    with suppress(OSError):
        _sweep(list(_beside(folder).parent.glob(f"{_HIDDEN}-*")))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Give a temporary folder. If its process is killed, the next process that asks for one removes it."""
    temporary = Path(tempfile.gettempdir())
    _sweep(list(temporary.glob(f"{_SCRATCH}-*")))
    with _held(temporary / f"{_SCRATCH}-{secrets.token_hex(8)}") as hidden:
        (hidden / _DRAFT).mkdir()
        yield hidden / _DRAFT


def sync(path: Path) -> None:
    """Put a file's content, or a folder's list of names, on the disk."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        # Some network disks cannot do this for a folder, and a drop box cannot be opened.
        if error.errno not in (errno.EINVAL, errno.EACCES):
            raise


def _beside(target: Path) -> Path:
    """Name a hidden folder in the nearest parent that exists, so that a failure leaves no new parent."""
    near = next(filter(Path.exists, target.parents), target.parent)
    return near / f"{_HIDDEN}-{hashlib.sha256(bytes(target.relative_to(near))).hexdigest()[:12]}"


@contextmanager
def _drafting(hidden: Path, target: Path) -> Iterator[Path]:
    """Give a draft folder. Errors name the target, since the draft is gone when they are read."""
    draft = hidden / _DRAFT
    try:
        with _held(hidden):
            draft.mkdir()  # unlike its parent, it has the usual permissions
            yield draft
    except OSError as error:
        if not error.filename or str(hidden) in str(error.filename):
            error.filename = target
        raise EmphoraError(about_file(error)) from error
    except EmphoraError as error:
        error.args = (str(error).replace(str(draft / target.name), str(target)),)
        error.args = (str(error).replace(str(draft), str(target)),)
        raise


@contextmanager
def _held(hidden: Path, wait: bool = True) -> Iterator[Path]:
    """Lock the folder and give it empty, whatever a killed writer left there. Remove it afterwards."""
    while (lock := _lock(hidden, wait)) is None:
        pass
    try:
        _empty(hidden)
        yield hidden
    finally:
        try:
            _empty(hidden)
            (hidden / _LOCK).unlink(missing_ok=True)
        finally:
            os.close(lock)
        with suppress(OSError):  # the next writer has come
            hidden.rmdir()


def _lock(hidden: Path, wait: bool) -> int | None:
    """Return the descriptor that holds the lock, or None if the last holder removed the folder meanwhile."""
    with suppress(FileExistsError):
        hidden.mkdir(mode=0o700)
    lock = None
    try:
        found, shared = hidden.lstat(), hidden.parent.stat().st_mode & stat.S_ISVTX
        if not stat.S_ISDIR(found.st_mode) or (shared and found.st_uid != os.geteuid()):
            raise EmphoraError(f"{hidden} is in the way, and is not yours; choose another name")
        lock = os.open(hidden / _LOCK, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        # On a disk without locks (Lustre can be mounted so), a writer goes ahead, and a sweep does not.
        with suppress(OSError) if wait else nullcontext():
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        if os.path.samestat(os.fstat(lock), (hidden / _LOCK).stat()):
            held, lock = lock, None
            return held
    except FileNotFoundError:
        pass
    except OSError:
        with suppress(OSError):
            hidden.rmdir()  # only if the disk had no room for the lock
        raise
    finally:
        if lock is not None:
            os.close(lock)
    return None


def _sweep(folders: Iterable[Path]) -> None:
    for hidden in folders:
        # It may be in use, or somebody else's.
        with suppress(OSError, EmphoraError):
            if hidden.is_dir():
                with _held(hidden, wait=False):
                    pass


def _empty(hidden: Path) -> None:
    """Put the waiting entries in the folder around `hidden`, and delete all else but the lock."""
    if hidden.name == _HIDDEN:
        finished = (hidden / _NEW[0]).exists()
        for name in _NEW if finished else _OLD:
            if (hidden / name).exists():
                _move(hidden / name, hidden.parent)
    # The new folder goes last: while it is there, nothing old is put back.
    for name in (*_OLD, _DRAFT, *reversed(_NEW)):
        _remove(hidden / name)


def _move(source: Path, target: Path, only: Container[str] | None = None) -> None:
    target.mkdir(exist_ok=True)
    for path in list(source.iterdir()):
        if only is None or path.name in only:
            path.replace(target / path.name)
    sync(target)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
