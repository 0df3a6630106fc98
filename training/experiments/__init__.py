"""Run the trials of a recipe, and report them."""
