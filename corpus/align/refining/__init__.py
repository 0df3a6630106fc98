"""Learn from boundaries that people have set where they would put the others."""

# Part of a refined run's recipe: raise it when the same examples would give other times.
REFINER_VERSION = 1
