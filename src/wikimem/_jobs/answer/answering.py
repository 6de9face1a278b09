"""From what an answerer says to the answer, with the disputes and doubts that its reader has to know of."""

from collections.abc import Iterator

from wikimem._core.results import Answer, Sentence
from wikimem._stages.builtin.quoting import dispute
from wikimem._stages.protocols import CitedSentence, Response


def as_answer(response: Response, model: str) -> Answer:
    caveats = list(dict.fromkeys(_caveats(response)))
    lines = [("\n" if response.on_lines else " ").join(s.text for s in response.sentences), *(c.text for c in caveats)]
    sentences = [
        Sentence(text, list(dict.fromkeys(cited for note in notes for cited in note.citations)))
        for text, notes in (*response.sentences, *caveats)
    ]
    return Answer(
        "\n".join(lines) or None,
        list(dict.fromkeys(cited for sentence in sentences for cited in sentence.evidence)),
        model,
        list(dict.fromkeys(note.claim for _, notes in (*response.sentences, *caveats) for note in notes if note.claim)),
        response.unsupported,
        sentences=sentences,
    )


def _caveats(response: Response) -> Iterator[CitedSentence]:
    notes = [note for sentence in response.sentences for note in sentence.notes]
    quoted = {cited.quote for note in notes for cited in note.citations}
    for note in notes:
        if note.rivals and not response.on_lines:
            yield CitedSentence(dispute(note), tuple(sorted((note, *note.rivals), key=lambda side: side.claim)))
        for heir in (heir for heir in note.coming if heir.citations[0].quote not in quoted):
            yield CitedSentence(f"From {heir.date}: {heir.text}", (heir,))
        for later in note.amended:
            warning = f"A later document supersedes {note.citations[0].source} in part."
            yield CitedSentence(f"{warning} It says ({later.date}): {later.text}", (later,))
        for newer in (newer for newer in note.doubts[:1] if newer.text not in quoted):
            yield CitedSentence(f"This may be out of date. A source of {newer.date} says: “{newer.text}”", (newer,))
