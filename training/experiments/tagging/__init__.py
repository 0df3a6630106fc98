"""The experiments of Chen and Pan: a grid of datasets, taggers, auxiliary tasks and seeds."""
