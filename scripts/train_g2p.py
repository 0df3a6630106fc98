"""Train data/g2p.npz from pocketsphinx's dictionary: `python scripts/train_g2p.py`.

One word in twenty is held out, and benchmarks/text.py scores the model on those. Needs the `train` extra.
"""

import argparse
import math
import re
import zlib
from collections import Counter

import numpy as np
import torch
from torch import nn

from corpus.text.languages.english import dictionary, g2p

EMBEDDING = 16
WIDTH = 384
BATCH = 512


def spellings(held_out):
    words = (word for word in dictionary.entries() if re.fullmatch("[a-z']+", word))
    # Hashing the first letters keeps `walk`, `walks` and `walker` on the same side.
    return [word for word in words if (zlib.crc32(word[:5].encode()) % 20 == 0) == held_out]


def best_alignment(word, phones, score):
    """The likeliest way to give each letter no phone, one or two."""
    best = {0: (0.0, ())}
    for index, letter in enumerate(word):
        least = len(phones) - 2 * (len(word) - index - 1)
        step = {}
        for used, (total, sounds) in best.items():
            for end in range(max(used, least), min(used + 2, len(phones)) + 1):
                sound = phones[used:end]
                candidate = total + score.get((letter, sound), -20.0)
                if end not in step or candidate > step[end][0] + 1e-9:
                    step[end] = (candidate, (*sounds, sound))
        best = step
    return best[len(phones)][1]


def align_letters(pairs):
    """Viterbi training, started from the words that have as many phones as letters."""
    even = [(word, phones) for word, phones in pairs if len(word) == len(phones)]
    aligned = [(word, [(phone,) for phone in phones]) for word, phones in even]
    for stride in (16, 16, 16, 1):
        counts = Counter(pair for word, sounds in aligned for pair in zip(word, sounds, strict=True))
        letters = Counter(letter for word, _ in aligned for letter in word)
        score = {(letter, ()): -4.0 for letter in letters}
        score |= {pair: math.log(count / letters[pair[0]]) for pair, count in counts.items()}
        aligned = [(word, best_alignment(word, phones, score)) for word, phones in pairs[::stride]]
    return aligned


def examples():
    pairs = [(w, p) for w in spellings(held_out=False) for p in dictionary.look_up(w) if len(p) <= 2 * len(w)]
    aligned = align_letters(pairs)
    counts = Counter(sound for _, sounds in aligned for sound in sounds)
    codes = {sound: code for code, sound in enumerate(sorted(s for s in counts if counts[s] >= 25))}
    windows, histories = [], []
    for word, sounds in aligned:
        if all(sound in codes for sound in sounds):
            path = [len(codes)] * g2p.HISTORY + [codes[sound] for sound in reversed(sounds)]
            windows.append(g2p.letter_windows(word))
            histories += [path[index : index + g2p.HISTORY + 1] for index in range(len(word))]
    return list(codes), torch.tensor(np.concatenate(windows)), torch.tensor(histories)


class Network(nn.Module):
    def __init__(self, sounds):
        super().__init__()
        self.letters = nn.Embedding(len(g2p.LETTERS), EMBEDDING)
        self.history = nn.Embedding(sounds + 1, EMBEDDING)
        self.spelling = nn.Linear((2 * g2p.REACH + 1) * EMBEDDING, WIDTH)
        self.heard = nn.Linear(g2p.HISTORY * EMBEDDING, WIDTH, bias=False)
        self.hidden = nn.Linear(WIDTH, WIDTH)
        self.output = nn.Linear(WIDTH, sounds)

    def forward(self, windows, history):
        first = self.spelling(self.letters(windows).flatten(1)) + self.heard(self.history(history).flatten(1))
        return self.output(self.hidden(first.relu()).relu())

    def arrays(self):
        layers = ("spelling", "heard", "hidden", "output")
        named = {name: getattr(self, name).weight.T for name in layers}
        named |= {"letters": self.letters.weight, "history": self.history.weight}
        named |= {"bias1": self.spelling.bias, "bias2": self.hidden.bias, "bias3": self.output.bias}
        return {name: value.detach().half().contiguous().numpy() for name, value in named.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=6)
    epochs = parser.parse_args().epochs
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    sounds, windows, paths = examples()
    network = Network(len(sounds))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    steps = epochs * math.ceil(len(windows) / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.1)
    for epoch in range(epochs):
        losses = []
        for rows in torch.randperm(len(windows)).split(BATCH):
            loss = nn.functional.cross_entropy(network(windows[rows], paths[rows, :-1]), paths[rows, -1])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.4f}", flush=True)
    np.savez(g2p.WEIGHTS, sounds=np.array([" ".join(sound) for sound in sounds]), **network.arrays())


if __name__ == "__main__":
    main()
