"""Command groups: parse, call a workflow, render."""
