"""Make measures and labels follow the boundaries that people have moved.

The words around a moved boundary are measured and labelled twice, with the run's times and with the corrected
ones. Whatever differs is laid over the run's own values, which never change. What is usual in the whole
recording (a speaker's pitch, level and tempo, a passage's percentiles) stays as the run found it, so the
result depends on the corrected times alone, and not on the order of the corrections.
"""
