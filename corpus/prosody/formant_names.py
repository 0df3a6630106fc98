"""The columns that `emphora measure --formants` fills. They stand apart so that a command starts quickly."""

# Raise it when the same vowels and audio would give other values.
FORMANTS_VERSION = 1

POINTS = (20, 35, 50, 65, 80)  # percent of a vowel's duration
MIDPOINT = POINTS.index(50)

MEANINGS = {
    **{f"f{n}_hz": f"The frequency of formant {n} at the vowel's midpoint (Hz)" for n in (1, 2, 3)},
    **{
        f"f{n}_z": f"f{n}_hz as a z-score among all the speaker's vowels (Lobanov's normalisation)"
        for n in (1, 2, 3)
    },
    **{
        f"f{n}_{point}_hz": f"The frequency of formant {n} at {point}% of the vowel's duration (Hz)"
        for point in POINTS
        if point != POINTS[MIDPOINT]
        for n in (1, 2, 3)
    },
    "formant_ceiling_hz": "The frequency below which the speaker was taken to have five formants (Hz)",
}
