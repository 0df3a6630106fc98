"""The peer for training speed: the same Bi-LSTM, trained as a PyTorch tutorial would."""

import time

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence


def textbook_epoch(sentences, words, batch_size, width=300, dropout=0.3):
    """Shuffled, packed batches from a list in memory. Returns words a second."""
    rows = {word: row for row, word in enumerate(words, 1)}
    data = [
        (torch.tensor([rows.get(token.lower(), 0) for token in each.tokens]), torch.tensor(each.labels))
        for each in sentences
    ]
    table, head, drop = nn.Embedding(len(rows) + 1, width), nn.Linear(2 * width, 2), nn.Dropout(dropout)
    lstm = nn.LSTM(width, width, batch_first=True, bidirectional=True)
    optimiser = torch.optim.Adadelta(nn.ModuleList([table, lstm, head]).parameters())

    began = time.perf_counter()
    for batch in torch.utils.data.DataLoader(data, batch_size, shuffle=True, collate_fn=list):
        tokens, labels = zip(*batch, strict=True)
        vectors = drop(table(pad_sequence(tokens, batch_first=True)))
        packed = pack_padded_sequence(vectors, list(map(len, tokens)), batch_first=True, enforce_sorted=False)
        states = pad_packed_sequence(lstm(packed)[0], batch_first=True)[0]
        targets = pad_sequence(labels, batch_first=True, padding_value=-100)
        optimiser.zero_grad()
        nn.functional.cross_entropy(head(drop(states)).flatten(0, 1), targets.flatten()).backward()
        optimiser.step()
    return sum(len(tokens) for tokens, _ in data) / (time.perf_counter() - began)
