"""Make, list, compare, choose and drop runs."""
