"""The JSON of Whisper (OpenAI's, faster-whisper, whisper.cpp, WhisperX, Transformers), Gentle and MFA."""

import json
import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from corpus.errors import EmphoraError
from corpus.formats.alignments.textgrid import LATEST_S, Interval, Tier
from corpus.formats.alignments.tiers import words_of_tiers
from corpus.limits import PRONUNCIATION
from corpus.records.timed import ImportedWord, TimedText
from corpus.records.timing import Phone, Span
from corpus.text.decoding import clean

# faster-whisper's words were named tuples, which JSON writes as lists.
_AS_LIST = ("start", "end", "word", "probability")


def parse_json_words(text: str, name: object, tiers: Sequence[str] = ()) -> TimedText:
    try:
        content = json.loads(text, object_hook=_lower_keys)
    except json.JSONDecodeError as error:
        raise EmphoraError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}).") from error
    except (RecursionError, ValueError) as error:
        raise EmphoraError(f"{name}: not valid JSON ({error}).") from error
    if isinstance(content, dict) and "tiers" in content:
        return _from_tiers(content, name, tiers)
    if isinstance(content, list):
        nested = any(isinstance(item, dict) and "words" in item for item in content)
        content = {"segments" if nested else "words": content}
    if isinstance(content, dict) and "transcription" in content and "segments" not in content:
        content = _from_whisper_cpp(content, name)
    if not isinstance(content, dict) or not content.keys() & {"segments", "words", "word_segments", "chunks"}:
        raise EmphoraError(
            f"{name} is neither Whisper's nor Gentle's JSON, nor MFA's: it has no `words` or `tiers`."
        )
    words: list[ImportedWord] = []
    unmatched: list[Span] = []
    entries = _entries(content, name)
    for number, (entry, speaker) in enumerate(entries, 1):
        if isinstance(entry, list) and len(entry) == len(_AS_LIST):
            entry = dict(zip(_AS_LIST, entry, strict=True))
        try:
            word = _word(entry, speaker)
        except (TypeError, ValueError, KeyError, AttributeError, OverflowError) as error:
            found = json.dumps(entry)[:80]
            raise EmphoraError(
                f"{name}, word {number}: expected a word and its seconds, found {found}."
            ) from error
        if entry.get("case") != "not-found-in-transcript":
            words.append(word)
        elif word.start_s is not None and word.end_s is not None:
            unmatched.append(Span(word.start_s, word.end_s))
    # Gentle and OpenAI's service strip the words of their punctuation, and give the text beside them.
    whole = content.get("transcript") or (content.get("text") if "words" in content else None)
    language = content.get("language")
    return TimedText(
        _rejoined(words),
        text=clean(whole) if isinstance(whole, str) else None,
        language=language if isinstance(language, str) else None,
        unmatched=unmatched,
    )


def _lower_keys(item: dict[str, Any]) -> dict[str, Any]:
    """Put an object's keys in lower case, unless they name tiers, and so perhaps speakers."""
    first = next(iter(item.values()), None)
    return item if isinstance(first, dict) and "entries" in first else {k.lower(): v for k, v in item.items()}


def _from_tiers(content: dict[str, Any], name: object, wanted: Sequence[str]) -> TimedText:
    """Read a TextGrid in the JSON of the Montreal Forced Aligner or of praatio."""

    def interval(start: Any, end: Any, label: Any) -> Interval:
        if not -LATEST_S < float(start) <= float(end) < LATEST_S:
            raise ValueError(end)
        return float(start), float(end), clean(label)

    try:
        given = content["tiers"]
        named = given.items() if isinstance(given, dict) else [(tier["name"], tier) for tier in given]
        tiers = [
            Tier(clean(title), [interval(*entry) for entry in tier["entries"]])
            for title, tier in named
            if tier.get("type", tier.get("class")) not in ("point", "TextTier")
        ]
        end_s = _seconds(content.get("end", content.get("xmax"))) or 0.0
    except (TypeError, ValueError, KeyError, AttributeError, OverflowError) as error:
        raise EmphoraError(f"{name}: each of `tiers` must have `entries` of start, end and label.") from error
    return words_of_tiers(tiers, wanted, name, end_s=end_s)


def _from_whisper_cpp(content: dict[str, Any], name: object) -> dict[str, Any]:
    """Convert whisper.cpp's JSON to OpenAI's layout, without special tokens such as `[_BEG_]`."""

    def word(token: dict[str, Any]) -> dict[str, Any]:
        times = [token["offsets"][edge] / 1000 for edge in ("from", "to")] if "offsets" in token else None
        return {"word": token["text"], "timestamp": times, "probability": token.get("p")}

    def words(tokens: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        return _whole_characters([word(each) for each in tokens if each["text"][:2] != "[_"])

    try:
        given = content["transcription"]
        segments = [
            {"words": words(each.get("tokens", ())), "speaker": each.get("speaker")} for each in given
        ]
        # With --max-len 1, each segment is a word or a piece of one.
        single = 5 * sum(" " in each.get("text", " ").strip() for each in given) < len(given)
        if single and not any(segment["words"] for segment in segments):
            turns = groupby(given, lambda each: each.get("speaker"))
            segments = [{"words": words(own), "speaker": speaker} for speaker, own in turns]
        language = content.get("result", {}).get("language")
    except (TypeError, KeyError, AttributeError, OverflowError, UnicodeError) as error:
        raise EmphoraError(f"{name}: `transcription` is not as whisper.cpp writes it.") from error
    if not any(segment["words"] for segment in segments):
        raise EmphoraError(f"{name} does not time its words. Run whisper.cpp with --output-json-full.")
    return {"segments": segments, "language": language}


def _whole_characters(tokens: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Join the tokens among which whisper.cpp has divided the bytes of one character."""
    joined: list[dict[str, Any]] = []
    for token in tokens:
        if joined and "\udc80" <= token["word"][:1] <= "\udcbf" and len(joined[-1]["word"]) < 100:
            last = joined[-1]
            data = (last["word"] + token["word"]).encode(errors="surrogateescape")
            last["word"] = data.decode(errors="surrogateescape")
            if last["timestamp"] and token["timestamp"]:
                last["timestamp"][1] = token["timestamp"][1]
        elif token["word"]:
            joined.append(token)
    return joined


def _entries(content: dict[str, Any], name: object) -> list[tuple[Any, Any]]:
    """Return each word's JSON object, with the speaker of its segment."""
    segments = content.get("segments") or []
    if not isinstance(segments, list) or not all(isinstance(segment, dict) for segment in segments):
        raise EmphoraError(f"{name}: `segments` must be a list of objects.")
    if not any(segment.get("words") for segment in segments):
        flat = content.get("words") or content.get("word_segments") or content.get("chunks")
        if segments and not flat:
            raise EmphoraError(
                f"{name} times its segments but not its words. Run Whisper with word timestamps."
            )
        segments = [{"words": flat}]
    entries = []
    for segment in segments:
        # WhisperX leaves out the words of a segment that it could not align.
        words = segment.get("words") or [{"word": word} for word in str(segment.get("text") or "").split()]
        if not isinstance(words, list):
            raise EmphoraError(f"{name}: `words` must be a list of objects.")
        entries += [(word, segment.get("speaker")) for word in words]
    return entries


def _rejoined(pieces: list[ImportedWord]) -> list[ImportedWord]:
    """Join Whisper's pieces into words.

    Only a word's first piece starts with a space, so ` well` and `-known` are one word.
    """
    if 2 * sum(piece.label.startswith(" ") for piece in pieces) <= len(pieces):
        return pieces
    words = pieces[:1]
    for piece in pieces[1:]:
        last = words[-1]
        ends = [end for end in (last.end_s, piece.end_s) if end is not None]
        if piece.label.startswith(" ") or len(last.label) > 100:
            words.append(piece)
        elif len(ends) == 2:
            words[-1] = last._replace(label=last.label + piece.label, end_s=max(ends))
        else:  # the word's times are only partly known
            words[-1] = last._replace(label=last.label + piece.label, trusted=False)
    return words


def _seconds(value: Any) -> float | None:
    if value is None or value == "" or math.isnan(seconds := float(value)):
        return None
    if abs(seconds) > LATEST_S:
        raise ValueError(value)
    return seconds


def _word(entry: Any, segment_speaker: Any) -> ImportedWord:
    # Gentle may give only `alignedWord` for speech that its transcript lacks.
    label = entry[next((key for key in ("word", "alignedword") if key in entry), "text")]
    if not isinstance(label, str | int | float):
        raise TypeError(label)
    label = clean(str(label))
    start, end = map(_seconds, entry.get("timestamp") or (entry.get("start"), entry.get("end")))
    # A segment's speaker is steadier than its words', which flicker at the edges of turns.
    speaker = entry.get("speaker") if segment_speaker is None else segment_speaker
    speaker = None if speaker is None else clean(str(speaker)).strip() or None
    if start is None or end is None or entry.get("case") == "not-found-in-audio":
        return ImportedWord(label, speaker=speaker)
    scores = (entry.get(key) for key in ("score", "probability", "confidence"))
    confidence = next((float(s) for s in scores if s is not None and math.isfinite(float(s))), None)
    if entry.get("alignedword") in ("<unk>", "[oov]") or end < start:
        return ImportedWord(label, start, max(start, end), speaker, confidence, trusted=False)
    phones, reached = [], start
    for phone in entry.get("phones") or ():
        begun, reached = reached, round(reached + max(_seconds(phone["duration"]) or 0, 0), 6)
        symbol = clean(phone["phone"]).partition("_")[0].upper()  # `ah_B` is AH at a word's beginning
        if symbol not in ("SIL", ""):
            phones.append(Phone(symbol, begun, reached))
    return ImportedWord(label, start, end, speaker, confidence, tuple(phones[: PRONUNCIATION.most]))
