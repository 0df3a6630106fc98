"""The paper's measures, in per cent, and the baseline that any tagger should beat."""

from collections import Counter
from collections.abc import Iterable, Sequence

from training.data.batches import UNLABELLED, TaggerSentence
from training.data.spelling import fold

LOOKUP = "lookup"


def score(labellings: Iterable[tuple[Sequence[int], Sequence[int]]]) -> dict[str, float]:
    """Score the true and predicted labels of each sentence. A token without a true label is ignored."""
    pairs: Counter[tuple[int, int]] = Counter()
    sentences = whole = 0
    for truth, guess in labellings:
        scored = [pair for pair in zip(truth, guess, strict=True) if pair[0] != UNLABELLED]
        pairs.update(scored)
        sentences += 1
        whole += all(true == guessed for true, guessed in scored)

    def f1(label: int) -> float:
        mentions = sum(count * pair.count(label) for pair, count in pairs.items())
        return 200 * pairs[label, label] / max(mentions, 1)

    right = sum(count for (true, guessed), count in pairs.items() if true == guessed)
    return {
        "W.Acc": 100 * right / max(pairs.total(), 1),
        "F1_0": f1(0),
        "F1_1": f1(1),
        "S.Acc": 100 * whole / max(sentences, 1),
    }


def score_lookup(train: Iterable[TaggerSentence], held_out: Iterable[TaggerSentence]) -> dict[str, float]:
    """Give each word the label that it most often has in `train`; an unseen one, that of words seen once."""
    leads: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for sentence in train:
        for token, label in zip(map(fold, sentence.tokens), sentence.labels, strict=True):
            if label != UNLABELLED:
                leads[token] += 1 if label else -1
                counts[token] += 1
    unseen = sum(leads[word] for word, count in counts.items() if count == 1)
    return score(
        (sentence.labels, [int(leads.get(fold(token), unseen) > 0) for token in sentence.tokens])
        for sentence in held_out
    )
