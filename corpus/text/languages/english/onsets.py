"""The clusters of consonants that can open an English syllable."""

from collections.abc import Sequence

_CLUSTERS = frozenset(
    tuple(cluster.split("-"))
    for cluster in """
        P-R T-R K-R B-R D-R G-R F-R TH-R SH-R  P-L K-L B-L G-L F-L S-L  T-W K-W D-W G-W S-W TH-W
        P-Y K-Y B-Y G-Y F-Y V-Y M-Y HH-Y  S-P S-T S-K S-F S-M S-N
        S-P-R S-T-R S-K-R S-P-L S-K-L S-K-W S-P-Y S-K-Y
    """.split()
)
_FROM_IPA = {"ɹ": "R", "j": "Y", "ɡ": "G", "θ": "TH", "ʃ": "SH", "h": "HH", "c": "K", "ɟ": "G", "ʎ": "L"}


def onset_length(consonants: Sequence[str]) -> int:
    """Count how many of these consonants, from the end, can open a syllable. They are ARPAbet or IPA."""
    plain = (name.rstrip("ʰʲʷ") for name in consonants[-3:])
    names = tuple(_FROM_IPA.get(name, name.upper()) for name in plain)
    return next((len(names[-length:]) for length in (3, 2) if names[-length:] in _CLUSTERS), 1)
