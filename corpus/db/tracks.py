"""Keep the pitch and energy of a recording whose boundaries people move, so that it is decoded only once."""

import numpy as np

from corpus.audio.pitch import STATES
from corpus.audio.tracks import FRAME_RATE, Tracks
from corpus.db.connection import Connection, scalar
from corpus.db.copy import copy_rows, typed
from corpus.records.timing import Span

_ROW_FRAMES = 30 * FRAME_RATE
_TRACK = typed(int4="revision_id first_frame channels", bytea="f0_hz power states")
_VALUE = np.dtype("<f4")
_REVISION = "select revision_id from store.alignment where id = %s"


def has_tracks(connection: Connection, alignment_id: int) -> bool:
    query = f"select exists (select from store.track where revision_id = ({_REVISION}))"
    return bool(scalar(connection, query, alignment_id))


def write_tracks(connection: Connection, alignment_id: int, tracks: Tracks) -> None:
    """Store the tracks of the recording under an alignment."""
    revision, tracks = scalar(connection, _REVISION, alignment_id), tracks.rows()
    assert tracks.states is not None
    arrays, (channels, frames) = (tracks.f0_hz, tracks.power, tracks.states), tracks.power.shape
    rows = (
        (
            revision,
            first,
            channels,
            *(each[:, first : first + _ROW_FRAMES].astype(_VALUE).tobytes() for each in arrays),
        )
        for first in range(0, frames, _ROW_FRAMES)
    )
    copy_rows(connection, "store.track", _TRACK, rows)


def read_stored_tracks(connection: Connection, alignment_id: int, span: Span | None) -> Tracks | None:
    """Return any stored tracks. Given a span, the frames outside it may be zero or missing."""
    span = span or Span(0, np.inf)
    since, until = span.start_s * FRAME_RATE - 1 - _ROW_FRAMES, span.end_s * FRAME_RATE + 2
    query = f"""
        select first_frame, channels, f0_hz, power, states from store.track
        where revision_id = ({_REVISION}) and (first_frame = 0 or first_frame::float8 between %s and %s)
        order by first_frame
    """
    rows = [
        (first, *(np.frombuffer(each, _VALUE).reshape(channels, -1) for each in values))
        for first, channels, *values in connection.execute(query, [alignment_id, since, until], binary=True)
    ]
    if not rows:
        return None
    first, last, *_ = rows[-1]
    size = len(last), first + last.shape[1]
    tracks = [np.zeros((*size, *shape), np.float32) for shape in ((), (), STATES)]
    for first, *values in rows:
        for track, part in zip(tracks, values, strict=True):
            part = part.reshape(len(track), -1, *track.shape[2:])
            track[:, first : first + part.shape[1]] = part
    return Tracks(*tracks)
