"""Tell whether a recording's channels carry different sounds, as when each speaker has a microphone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from corpus.audio.decode import Samples

_STRETCH = 1600  # samples, a tenth of a second at the trackers' rate
_SAMPLE_STEP = 7  # powers and correlations need only some of the samples
_LOUDEST_SAMPLE = 1e6
_NO_SOUND = 1e-12
# Stretches this far under the loud ones are pauses, in which each channel has its own noise.
_PAUSE_DB = 25
# One voice keeps its balance between the channels. Turns on two microphones move it by this much and more.
_SHIFT_DB, _LEAST_SHIFTED = 9, 0.003
_MOST_BALANCE_DB = 30
_LEAST_CORRELATION = 0.6
_MOST_BLEED = 0.25
# Between two people's microphones, the balance moves by at least this factor as they take turns.
_LEAST_SWING = 8
_LEAST_RANGE = 30  # of a channel's loud stretches over its quiet ones, unless it has only noise
_FRAME = 160
_BLEED_SPREAD = 10  # a room passes some frequencies far better than others


class ChannelComparison:
    """Collects what `differ` and `bleed` need while the recording is decoded for other work."""

    def __init__(self) -> None:
        self._powers: list[np.ndarray] = []
        self._products: np.ndarray | float = 0.0
        self._starts: list[np.ndarray] = []
        self._length = 0

    def mixing(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        """Take in blocks of [sample, channel], and pass them on in mono."""
        from corpus.audio.decode import mix  # not above: training from an export must not need FFmpeg

        for block in blocks:
            self._add(block)
            yield mix(block)

    def _add(self, block: Samples) -> None:
        if block.shape[1] == 1 or not len(block):
            return
        some = np.ascontiguousarray(block[::_SAMPLE_STEP].T, np.float64)
        some[~(np.abs(some) < _LOUDEST_SAMPLE)] = 0  # floating-point files can hold anything
        starts = np.arange(0, some.shape[1], _STRETCH // _SAMPLE_STEP)
        self._powers.append(np.add.reduceat(some * some, starts, axis=1))
        self._starts.append(self._length + starts * _SAMPLE_STEP)
        self._length += len(block)
        self._products = self._products + np.einsum("ai,bi->ab", some, some)

    def bleed(self) -> Samples:
        """Return [channel, source]: the largest share of the source's power that counts as bleed."""
        loudness, least = self._least_shares()
        # Bleed is well under its source, both as recorded and once the microphones' gains are made equal.
        most = _MOST_BLEED * np.minimum(loudness[:, None] / loudness, 1)
        return np.asarray(np.minimum(_BLEED_SPREAD * least, most), np.float32)

    def leaks(self) -> Samples:
        """Return the same for taking bleed out altogether: each share lies between the two speakers' own."""
        _, least = self._least_shares()
        shares = np.minimum(_BLEED_SPREAD * least, np.sqrt(least / least.T))
        return np.where(self._swings(), shares, 0).astype(np.float32)

    def taking_turns(self) -> list[int]:
        """List the channels that take turns with another at being the louder, as people's microphones do."""
        return np.flatnonzero(self._swings().any(axis=1)).tolist() if self._powers else []

    def frame_powers(self) -> Samples:
        """Return each channel's rough power in every 10 ms."""
        starts = np.concatenate(self._starts)
        powers = np.hstack(self._powers) * _SAMPLE_STEP / np.diff(starts, append=self._length)
        stretches = np.searchsorted(starts, np.arange(0, self._length, _FRAME), "right") - 1
        return np.asarray(powers[:, stretches], np.float32)

    def _least_shares(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each channel's loudness, and [channel, source]: its least share of a loud source's power."""
        powers = np.hstack(self._powers) + _NO_SOUND
        loudness = np.quantile(powers, 0.995, axis=1)
        least = [
            np.quantile((powers / source)[:, source >= loud / 10], 0.05, axis=1)
            for source, loud in zip(powers, loudness, strict=True)
        ]
        return loudness, np.transpose(least)

    def _swings(self) -> np.ndarray:
        loudness, least = self._least_shares()
        has_speech = loudness > _LEAST_RANGE * (
            np.quantile(np.hstack(self._powers), 0.05, axis=1) + _NO_SOUND
        )
        swings: np.ndarray = (least * least.T < 1 / _LEAST_SWING) & has_speech & has_speech[:, None]
        return swings

    def differ(self) -> bool:
        """Return whether two channels are unlike in their waveforms, or take turns at being the louder."""
        if not self._powers:
            return False
        products, powers = np.asarray(self._products), np.hstack(self._powers) + _NO_SOUND
        totals = products.diagonal()
        if (np.abs(products) < _LEAST_CORRELATION * np.sqrt(np.outer(totals, totals))).any():
            return True
        together = powers.sum(axis=0)
        loud = powers[:, together >= np.quantile(together, 0.99) * 10 ** (-_PAUSE_DB / 10)]
        balance = (10 * np.log10(loud / loud[totals.argmax()])).clip(-_MOST_BALANCE_DB, _MOST_BALANCE_DB)
        shifted = np.abs(balance - np.median(balance, axis=1, keepdims=True)) > _SHIFT_DB
        return bool(shifted.any(axis=0).mean() > _LEAST_SHIFTED)
