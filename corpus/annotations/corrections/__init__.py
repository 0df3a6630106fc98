"""People's corrections of labels, boundaries and sentences: a layer over the runs, which stay as they are."""
