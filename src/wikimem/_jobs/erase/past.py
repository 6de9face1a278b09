"""Earlier versions of files, and commit messages, as they would be without the target."""

import re
from dataclasses import replace

from wikimem._jobs.erase import kinds
from wikimem._jobs.erase.lineage import Archive
from wikimem._jobs.erase.phrases import Phrases
from wikimem._jobs.erase.scrubbing import records_of, scrub, without_names, without_paths
from wikimem._jobs.erase.target import Target, is_own_copy
from wikimem._store.pages.page import decode, encode, split_lines
from wikimem._store.rewriting import Rewrite
from wikimem._store.versions import Step, Version
from wikimem._store.writer import OPERATION, SCOPE


def plan_rewrite(archive: Archive, target: Target) -> Rewrite:
    """The latest commit is already clean, and stays as it is, so that the working tree needs no change."""
    history, blobs = archive.history, dict[Version, bytes | None]()
    reachable = {version for step in history.commits.values() for version in step.written}
    past = [version for version in archive.versions if version in reachable and version not in history.latest]
    # It would be no use to take out of the past what people's files still say today.
    present = (target.phrases.found_in(archive.text(version)) for version in history.latest)
    quoted = Phrases(target.sentences.difference(*present))
    # The second round takes the names of the pages that had nothing else out of the others.
    for _ in range(2):
        for version in (version for version in past if blobs.get(version, b"") is not None):
            if (data := cleaned(archive, version, target, quoted)) != history.read(version):
                blobs[version] = data
        living = {version.path for version in reachable if blobs.get(version, b"") is not None}
        gone = {version.path for version in blobs} - living
        target = replace(target, files=target.files | gone | records_of(gone, {version.path for version in past}))
    messages = {}
    for commit, step in history.commits.items():
        new = _message(step, target, is_changed=not blobs.keys().isdisjoint(step.written | step.removed))
        if new.strip() != step.message.strip():
            # What is left of a commit that was about the target is nothing for `undo` to take back.
            is_about = new.partition("\n")[0] != step.message.partition("\n")[0]
            messages[commit] = re.sub(f"(?<={OPERATION}: ).*", "erase", new) if is_about else new
    return Rewrite(blobs, messages)


def cleaned(archive: Archive, version: Version, target: Target, quoted: Phrases) -> bytes | None:
    """None if it goes. The `quoted` sentences go from the wiki's notes too, but never from code."""
    path, data = version.path, archive.history.read(version)
    if target.takes(path) or is_own_copy(archive, path, archive.hash_of(version), target):
        return None
    if not (text := archive.text(version)) or (kinds.is_in_raw(path) and not kinds.is_page(text)):
        return data
    new = scrub(path, old := decode(data), target, is_kept=archive.history.exists(path))
    if new is not None and path.endswith((".md", ".txt")) and (not path.startswith("../") or kinds.is_page(old)):
        new = quoted.taken_out(new)
    return None if new is None else data if new == old else encode(new)


def _message(step: Step, target: Target, *, is_changed: bool) -> str:
    message, is_ours = step.message, "Wikimem-" in step.message or step.message.endswith(" by hand\n")
    if is_ours and is_changed:
        subject, *body = split_lines(message)
        # The description of a review quotes claims.
        message = "".join([subject, "\n", *(line for line in body if line.lstrip().startswith("Wikimem-"))])
    if target.is_scope:
        message = message.replace(f"{SCOPE}: {target.scope}\n", "")
    message = target.phrases.taken_out(without_paths(message, target))
    return without_names(message, target) if is_ours or is_changed else message
