"""Edit TextGrids with Praat's own commands, through parselmouth."""

import parselmouth
from parselmouth.praat import call


class Grid:
    """Each method makes one edit, and saves the file as Praat does."""

    def __init__(self, path, text=None):
        if text is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        self.path, self.grid = path, parselmouth.read(str(path))

    def tiers(self):
        return [
            call(self.grid, "Get tier name", n + 1) for n in range(call(self.grid, "Get number of tiers"))
        ]

    def interval(self, tier, time_s):
        number = self.tiers().index(tier) + 1
        return number, call(self.grid, "Get interval at time", number, time_s)

    def text(self, tier, time_s):
        return call(self.grid, "Get label of interval", *self.interval(tier, time_s))

    def do(self, *command):
        call(self.grid, *command)
        return self.save_as(self.path)

    def save_as(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.grid.save(str(path))
        return self

    def write(self, tier, time_s, text):
        return self.do("Set interval text", *self.interval(tier, time_s), text)

    def add(self, tier, time_s):
        return self.do("Insert boundary", self.tiers().index(tier) + 1, time_s)

    def remove(self, tier, time_s):
        return self.do("Remove left boundary", *self.interval(tier, time_s + 0.002))

    def drag(self, tier, time_s, to_s):
        left, right = self.text(tier, time_s - 0.002), self.text(tier, time_s + 0.002)
        self.remove(tier, time_s).add(tier, to_s)
        return self.write(tier, to_s - 0.002, left).write(tier, to_s + 0.002, right)
