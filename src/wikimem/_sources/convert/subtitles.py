"""WebVTT and SRT. Cues are joined again into sentences, under their speaker and their time."""

import html
import io
import re
from collections.abc import Iterator

import webvtt

from wikimem._sources.convert.text import Given, Text, Unreadable
from wikimem._sources.speakers import person

_SPEAKER = re.compile(r"(?:- |>> )?([A-Z][\w.'’-]*(?: [A-Z][\w.'’-]*){0,2}): +")
_DISPLAY_NAME = re.compile(r"([^:]{1,80}?) ?: +")
_PARAGRAPH = 500


def read_subtitles(given: Given) -> Text:
    text, speaker, said = Text(), "", ""
    for cue, name, words in _spoken(_cues(given.text)):
        who = name or speaker
        if not text.parts or who != speaker or _fills_a_paragraph(said):
            text.add(said)
            text.mark(f"{who} {cue.start[:8]}", speaker=who)
            speaker, said = who, ""
        said = f"{said} {words}".strip()
    text.add(said)
    return text


def _cues(source: str) -> list[webvtt.Caption]:
    source = re.sub(r"(?m)[ \t]+$", "", source.strip()) + "\n"
    kind = "vtt" if source.startswith("WEBVTT") else "srt"
    try:
        cues = webvtt.from_buffer(io.StringIO(source), format=kind).captions
    except webvtt.errors.MalformedFileError:
        cues = []
    if len(cues) * 2 < source.count("-->") or not cues and kind == "srt":
        raise Unreadable("its cues are neither WebVTT nor SRT.", "Export it again, or save it as text.")
    return cues


def _spoken(cues: list[webvtt.Caption]) -> Iterator[tuple[webvtt.Caption, str, str]]:
    """Each cue, its speaker if it names one, and its new words."""
    labels, shown = _label_pattern(cues), list[str]()
    for cue in cues:
        # Rolling captions repeat the line before.
        lines = [" ".join(html.unescape(line).split()) for line in cue.text.splitlines()]
        words, shown = " ".join(line for line in lines if line and line not in shown), lines
        label = labels.match(words)
        name = person(html.unescape(cue.voice or "") or (label[1].lstrip("->") if label else ""))
        yield cue, name, words[label.end() :] if label and not cue.voice else words


def _label_pattern(cues: list[webvtt.Caption]) -> re.Pattern[str]:
    """Where nearly every cue opens with a label, as in Zoom's, any label is a name."""
    named = sum(bool(_DISPLAY_NAME.match(cue.text)) for cue in cues)
    return _DISPLAY_NAME if named > 1 and named >= 0.7 * len(cues) else _SPEAKER


def _fills_a_paragraph(said: str) -> bool:
    return (len(said) > _PARAGRAPH and said[-1] in ".!?") or len(said) > 4 * _PARAGRAPH
