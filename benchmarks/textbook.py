"""The peers for training speed: the same networks, trained as in a tutorial. They return words a second."""

import time

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence


def textbook_epoch(sentences, words, batch_size, width=300, dropout=0.3, model="bilstm", device="cpu"):
    """An LSTM on packed batches, which on a GPU is cuDNN's."""
    rows = {word: row for row, word in enumerate(words, 1)}
    both = model != "lstm"
    table, head = nn.Embedding(len(rows) + 1, width), nn.Linear((1 + both) * width, 2)
    lstm = nn.LSTM(width, width, 3 if model == "stacked" else 1, batch_first=True, bidirectional=both)
    drop = nn.Dropout(dropout)
    optimiser = torch.optim.Adadelta(nn.ModuleList([table, lstm, head]).to(device).parameters())

    def scores(tokens, lengths):
        packed = pack_padded_sequence(drop(table(tokens)), lengths, batch_first=True, enforce_sorted=False)
        return head(drop(pad_packed_sequence(lstm(packed)[0], batch_first=True)[0]))

    return _epoch(scores, optimiser, sentences, rows, batch_size, device)


def textbook_transformer_epoch(sentences, rows, settings, device):
    """Fine-tuning in float32, where each word is one piece."""
    from transformers import AutoModelForTokenClassification

    network = AutoModelForTokenClassification.from_pretrained(settings.encoder).to(device).train()
    optimiser = torch.optim.AdamW(network.parameters(), settings.learning_rate)

    def scores(tokens, _):
        return network(tokens, attention_mask=tokens > 0).logits

    return _epoch(scores, optimiser, sentences, rows, settings.batch_size, device)


def _epoch(scores, optimiser, sentences, rows, batch_size, device):
    """Shuffled batches from a list in memory."""
    data = [
        (torch.tensor([rows.get(token.lower(), 0) for token in each.tokens]), torch.tensor(each.labels))
        for each in sentences
    ]
    began = time.perf_counter()
    for batch in torch.utils.data.DataLoader(data, batch_size, shuffle=True, collate_fn=list):
        tokens, labels = zip(*batch, strict=True)
        found = scores(pad_sequence(tokens, batch_first=True).to(device), list(map(len, tokens)))
        targets = pad_sequence(labels, batch_first=True, padding_value=-100).to(device)
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(found.flatten(0, 1), targets.flatten())
        loss.backward()
        optimiser.step()
    loss.item()  # waits for the device
    return sum(len(tokens) for tokens, _ in data) / (time.perf_counter() - began)
