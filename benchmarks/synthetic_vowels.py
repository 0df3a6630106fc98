"""Vowels of known formants: a voice source through a cascade of resonators (Klatt 1980)."""

import numpy as np
from scipy.signal import lfilter, resample_poly

# Mean F0 and F1 to F3 of ten American vowels, after Peterson and Barney (1952).
VOWELS = "IY IH EH AE AA AO UH UW AH ER".split()
VOICES = {
    "men": (
        [136, 135, 130, 127, 124, 129, 137, 141, 130, 133],
        [270, 390, 530, 660, 730, 570, 440, 300, 640, 490],
        [2290, 1990, 1840, 1720, 1090, 840, 1020, 870, 1190, 1350],
        [3010, 2550, 2480, 2410, 2440, 2410, 2240, 2240, 2390, 1690],
    ),
    "women": (
        [235, 232, 223, 210, 212, 216, 232, 231, 221, 218],
        [310, 430, 610, 860, 850, 590, 470, 370, 760, 500],
        [2790, 2480, 2330, 2050, 1220, 920, 1160, 950, 1400, 1640],
        [3310, 3070, 2990, 2850, 2810, 2710, 2680, 2670, 2780, 1960],
    ),
    "children": (
        [272, 269, 260, 251, 256, 263, 276, 274, 261, 261],
        [370, 530, 690, 1010, 1030, 680, 560, 430, 850, 560],
        [3200, 2730, 2610, 2320, 1370, 1060, 1410, 1170, 1590, 1820],
        [3730, 3600, 3570, 3320, 3170, 3180, 3310, 3260, 3360, 2160],
    ),
}
SPACINGS = {"men": 1000, "women": 1170, "children": 1350}  # between the higher formants
SOURCES = ("pulses", "rosenberg")
RATE, SECONDS = 16000, 0.25
_OVERSAMPLING = 3


def synthesise(f0_hz, formants, spacing, source="pulses", noise_db=-50, seed=0):
    """Return a vowel at `RATE` whose pitch falls by a tenth. `pulses` falls 6 dB an octave from 50 Hz."""
    rate = RATE * _OVERSAMPLING
    phase = np.cumsum(f0_hz * np.linspace(1.05, 0.95, round(SECONDS * rate))) / rate
    if source == "pulses":
        sound = lfilter([1], [1, -np.exp(-2 * np.pi * 50 / rate)], np.diff(np.floor(phase), prepend=0))
    else:  # the glottis opens for 40% of a period and closes for 16%; the lips take the derivative
        share = phase % 1
        closing = np.cos(np.pi / 2 * np.minimum((share - 0.4) / 0.16, 1))
        sound = np.diff(np.where(share < 0.4, (1 - np.cos(np.pi * share / 0.4)) / 2, closing), prepend=0)
    for hertz in [*formants, *np.arange(3.5 * spacing, rate / 2, spacing)]:
        pole = np.exp((-np.pi * (50 + hertz / 30) + 2j * np.pi * hertz) / rate)
        denominator = np.poly([pole, pole.conjugate()]).real
        sound = lfilter([denominator.sum()], denominator, sound)
    sound = resample_poly(sound - sound.mean(), 1, _OVERSAMPLING)
    noise = np.random.default_rng(seed).normal(0, 10 ** (noise_db / 20), len(sound))
    return (0.05 * (sound / sound.std() + noise)).astype(np.float32)


def vowels_of(voice, source, noise_db=-50):
    """Return a voice's ten vowels, and their F1 to F3."""
    f0_hz, *formants = VOICES[voice]
    known = np.transpose(formants)
    pairs = zip(f0_hz, known, strict=True)
    return [synthesise(*pair, SPACINGS[voice], source, noise_db) for pair in pairs], known
