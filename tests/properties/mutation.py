"""Damage a sample at random."""

import re

_VALUE = re.compile(rb'"[^"\n]*"|[-+.\w]+|\[[^\[\]]*\]|\{[^{}]*\}')
_ODD_VALUES = [
    each.encode()
    for each in (
        *"0 -1 -0.0 1e9 -1e9 1e999 1e-320 nan NaN inf -Infinity null true".split(),
        *"[] {} [[]] [null] [1,2] ² ٣ ½".split(),
        *'"" "a" "1" "~x/y" ["a"] {"a":1} {a=1} 1979-05-27 .. / İ ß ǅ 漢 ﷺ'.split(),
        *(
            r'"\u0000"',
            r'"\ud800"',
            r'"a\nb"',
            '" "',
            "",
            "9" * 30,
            "9" * 5000,
            f'"{"a/" * 3000}"',
            "[" * 2000,
        ),
    )
]
_ODD_PIECES = [
    each.encode()
    for each in (
        *"\0\t\n\r \x0b\x1c\x85\xa0\xad\u0301\u200d\u2029\u2060\ufeff😀\"'’“\\,;:|.!?-—_#$%&*=<>/()[]{}aA1é",
        *("\n\n", "a ", "A ", "a.", "A.", "1.", "1,", "a-", "a'", ". ", "<a ", "<!--", "</", "&#", "e\u0301"),
    )
]


def mutated(data, draw):
    for _ in range(draw.choice([1, 1, 2, 4])):
        start, end, new = _change(data, draw)
        data = data[:start] + new + data[end:]
    return data


def stretched(data, draw, size):
    """With one stretch repeated to fill `size` bytes. The same draws give the same stretch at any size."""
    start, end = _stretch(data, draw)
    unit = draw.choice([data[start:end] or b" ", draw.choice(_ODD_PIECES)])
    after = draw.choice([data[end:], data[end:], b"x" + data[end:], b""])
    return data[:start] + unit * (size // len(unit)) + after


def _change(data, draw):
    start, end = _stretch(data, draw)
    other = data[slice(*_stretch(data, draw))]
    values = [match.span() for match in _VALUE.finditer(data)] or [(0, 0)]
    return draw.choice(
        [
            (start, end, b""),
            (start, end, other),
            (start, start, other),
            (start, start, draw.choice(_ODD_PIECES)),
            (start, start + 1, draw.randbytes(1)),
            (start, len(data), b""),
            *[(*draw.choice(values), draw.choice(_ODD_VALUES))] * 3,
        ]
    )


def _stretch(data, draw):
    """A few bytes, or whole lines."""
    start = draw.randint(0, len(data))
    end = start + draw.choice([1, 1, 2, 3, 5, 9, 40])
    if draw.random() < 0.2:
        return data.rfind(b"\n", 0, start) + 1, data.find(b"\n", end) + 1 or len(data)
    return start, end
