"""Patterns of phones or syllables as SQL for the words that hold a match.

The words' segments are strung into a line, and `store.match` runs over it as it does over sentences, with
each word in the place of a sentence.
"""

from collections.abc import Callable, Iterator
from typing import Any

from corpus.db.column_sql import quoted
from corpus.db.search.matching import Matcher
from corpus.text.patterns.parser import Combination, Condition, Holding, Test

_NUMBER = {"phones": "phone_number", "syllables": "syllable"}
_STARTS = "unnest(array_positions(string_to_array(starts::text, null), '1')) as start"


class InnerPattern:
    """Writes the SQL of one inner pattern. `predicate` writes a test of a column, and `parameter` a value."""

    def __init__(
        self, holding: Holding, predicate: Callable[[Test, str], str], parameter: Callable[[Any], str]
    ) -> None:
        self._view, self._predicate = holding.view, predicate
        self._matcher = Matcher(holding.node, holding.starts_word, holding.ends_word)
        self._match = self._matcher.call(
            {name: parameter(each) for name, each in self._matcher.values.items()}
        )

    @property
    def is_lexical(self) -> bool:
        """True if the pattern tests only what a word's pronunciation decides, and no time or measure."""
        from corpus.db.syllables import type_columns

        tested = {test.column for each in self._matcher.conditions for test in _tests(each)}
        return tested <= set(type_columns(self._view[:-1]))

    def of_pronunciations(self) -> str:
        """Write a mask with a bit for each id of a pronunciation, for a lexical pattern."""
        types = f"store.{self._view[:-1]}_type"
        masks = (
            f"store.among(types, {by_id(types, f'select id from {types} where {self._passes(each)}')})"
            for each in self._matcher.conditions
        )
        return by_id(
            "store.pronunciation",
            f"""
            select distinct owners[start] as id from (
                select owners, store.equal(numbers, 1) as sentence_starts, array[{", ".join(masks)}] as masks
                from (
                    select array_agg(id) as owners, array_agg(type) as types, array_agg(number) as numbers
                    from (
                        select id, unnest({self._view}) as type,
                            generate_series(1, cardinality({self._view})) as number
                        from store.pronunciation
                    ) as segment
                ) as strung
                where owners is not null offset 0
            ) as line, {self._match}, {_STARTS}""",
        )

    def of_words(self, among: str) -> str:
        """Write a query for the `sentence_id` and `position` of the words with a match. It reads the view."""
        number = _NUMBER[self._view]
        tests = [f"({self._passes(each)}) is true" for each in self._matcher.conditions]
        flags = (f"{test} as flag{nth}" for nth, test in enumerate([f"{number} = 1", *tests]))
        starts, *masks = (
            f"string_agg(case when flag{nth} then '1' else '0' end, '')::varbit"
            for nth in range(len(tests) + 1)
        )
        return f"""
            select sentences[start], positions[start] from (
                select array_agg(sentence_id) as sentences, array_agg(position) as positions,
                    {starts} as sentence_starts, array[{", ".join(masks)}] as masks
                from (
                    select sentence_id, position, {", ".join(flags)} from {self._view}
                    where {among} order by sentence_id, position, {number}
                ) as segment
                group by sentence_id / 16
            ) as line, {self._match}, {_STARTS}"""

    def _passes(self, condition: Condition) -> str:
        if isinstance(condition, Test):
            return self._predicate(condition, quoted(condition.column))
        assert isinstance(condition, Combination)
        joiner = " and " if condition.operator == "&" else " or "
        return f"({joiner.join(map(self._passes, condition.parts)) or 'true'})"


def by_id(table: str, passing: str) -> str:
    """Write a mask with a bit for each id of a table, set for those that the query `passing` gives once."""
    return f"""(
        select string_agg(case when passing.id is null then '0' else '1' end, '' order by id)::varbit
        from generate_series(0, (select max(id) from {table})) as id
        left join ({passing}) as passing using (id)
    )"""


def _tests(condition: Condition) -> Iterator[Test]:
    if isinstance(condition, Test):
        yield condition
    elif isinstance(condition, Combination):
        for part in condition.parts:
            yield from _tests(part)
