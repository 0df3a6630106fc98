"""Choose the sentences of a task: at random, by a search, or where the aligner or labeller is least sure."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from corpus.db.connection import Connection
from corpus.errors import EmphoraError, UsageError
from corpus.limits import TASK_SENTENCES
from corpus.search import Search

# By names and not by ids, which follow the order of work, so that a seed gives the same sample everywhere.
_SHUFFLED = "md5(concat_ws('/', %(seed)s::text, book, speaker, passage, {}))"
_ELIGIBLE = """
    passage_id in (select passage_id from passages where audio is not null)
    and sentence_id <> all(%(taken)b::int[])
"""
_AMONG = "and sentence_id in (select unnest(%(among)b::int[]))"
_SAMPLE = f"""
    select passage_id, sentence_id from sentences where usable and {_ELIGIBLE} {{among}}
    order by {_SHUFFLED.format("number")} limit %(size)s
"""
_LEAST_SURE = f"""
    select passage_id, sentence_id, position from words {{join}}
    where {{sureness}} is not null and start_s is not null and not (corrected or excluded) and {_ELIGIBLE}
        {{among}}
    order by {{sureness}}, {_SHUFFLED.format("position")} limit %(size)s
"""
# Each measure runs from 0, where the label turns, to about 1. A level must exceed the threshold.
_SURENESS = {
    "aligner": ("confidence", ""),
    "labeller": (
        "coalesce(abs(prominence - cutoff) / 2, abs(level - threshold - 0.5) / 15)",
        """join (
            select passage_id, (parameters->>'cutoff')::float8 as cutoff,
                (parameters->>'threshold')::float8 as threshold
            from passages join runs on run_id = label_run_id
        ) as recipe using (passage_id)""",
    ),
}


class ChosenSentence(NamedTuple):
    """`asked` has the positions of the words that the question is about, unless it is about all."""

    passage_id: int
    sentence_id: int
    asked: list[int] | None = None


@dataclass(frozen=True)
class Draw:
    """How `size` sentences, or with `least_sure` so many words, are drawn from the corpus or a search."""

    size: int = 100
    search: Search | None = None
    hits_only: bool = False
    least_sure: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.size < 1:
            raise UsageError("a task needs at least one sentence")
        TASK_SENTENCES.check(self.size, "the task", UsageError)
        if self.least_sure not in (None, *_SURENESS):
            raise UsageError("the words are those that the aligner or the labeller is least sure of")
        if self.hits_only and (self.least_sure or not self.search):
            raise UsageError("to ask only about hits, give a search, and do not ask for the least sure words")
        if self.search and self.search.run:
            raise UsageError("a task is made from the current runs; search without naming a run")

    def describe(self, count: int) -> str:
        """Say how `count` sentences were drawn."""
        among = f" with a hit of {self.search.description}" if self.search else ""
        if self.least_sure:
            return f"{count:,} sentence(s){among} whose words the {self.least_sure} was least sure of"
        return f"{count:,} usable sentence(s){among}, drawn at random with the seed {self.seed}"


def draw_sentences(connection: Connection, draw: Draw, taken: Collection[int]) -> list[ChosenSentence]:
    """Choose sentences that have a recording, but none of those whose ids are `taken`."""
    among = [each for (each,) in draw.search.sentences()] if draw.search else None
    given = {"seed": draw.seed, "size": draw.size, "taken": list(taken), "among": among}
    narrowed = _AMONG if draw.search else ""
    if draw.least_sure:
        sureness, join = _SURENESS[draw.least_sure]
        query = _LEAST_SURE.format(sureness=sureness, join=join, among=narrowed)
        chosen = _by_sentence(connection.execute(query, given, prepare=False))
    else:
        rows = connection.execute(_SAMPLE.format(among=narrowed), given, prepare=False)
        chosen = [ChosenSentence(*row) for row in rows]
    if not chosen:
        kind = f"a word that the {draw.least_sure} has scored" if draw.least_sure else "a usable sentence"
        raise EmphoraError(
            f"no passage with a recording has {kind}{' among the hits' if draw.search else ''}"
            + (" that is not in the task already" if taken else "")
        )
    return _with_hits(connection, draw.search, chosen) if draw.search and draw.hits_only else chosen


def _by_sentence(words: Iterable[tuple[int, ...]]) -> list[ChosenSentence]:
    asked = defaultdict(list)
    for passage_id, sentence_id, position in words:
        asked[passage_id, sentence_id].append(position)
    return [ChosenSentence(*key, sorted(positions)) for key, positions in asked.items()]


def _with_hits(connection: Connection, search: Search, chosen: list[ChosenSentence]) -> list[ChosenSentence]:
    asked: dict[int, set[int]] = {each.sentence_id: set() for each in chosen}
    query = "select distinct passage from sentences where sentence_id = any(%b::int[])"
    passages = [name for (name,) in connection.execute(query, [list(asked)], prepare=False)]
    for hit in search.in_passages(passages).hits():
        asked.get(hit.sentence_id, set()).update(range(hit.position, hit.position + hit.words))
    return [each._replace(asked=sorted(asked[each.sentence_id])) for each in chosen]
