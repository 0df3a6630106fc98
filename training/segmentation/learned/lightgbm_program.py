"""The only place that loads LightGBM: read the job of `booster.grow`, and print the model."""

import pickle
import sys
from contextlib import redirect_stdout

if __name__ == "__main__":
    import lightgbm

    parameters, train, dev, most_trees, patience = pickle.load(sys.stdin.buffer)
    with redirect_stdout(sys.stderr):
        data = lightgbm.Dataset(*train)
        stop = lightgbm.early_stopping(patience, verbose=False)
        trees = lightgbm.train(parameters, data, most_trees, [data.create_valid(*dev)], callbacks=[stop])
    sys.stdout.write(trees.model_to_string())
