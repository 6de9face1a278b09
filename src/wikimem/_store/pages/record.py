"""A page's record in the ledger: its state, and the blocks that wikimem has written into it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wikimem._core.values import digest
from wikimem._store.pages.jsonlines import damaged, merge_maps, pick, read_lines, with_tuples, write_lines

# A save from a buffer that is this many of wikimem's edits old is still recognised.
_REVISIONS = 20
_NAME_LISTS = ("aliases", "names", "absorbed", "minor")


class BlockRecord(NamedTuple):
    kind: str
    hash: str
    name: str = ""
    marks: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    since: str = ""  # the revision that wrote it
    until: str = ""  # the revision that took it out

    @property
    def identity(self) -> "BlockRecord":
        return BlockRecord(self.kind, self.hash, self.name, self.marks, self.claims, self.keys)


@dataclass(frozen=True, slots=True)
class PageRecord:
    state: dict[str, str] = field(default_factory=dict)
    front: dict[str, Any] = field(default_factory=dict)  # for a page whose frontmatter a formatter has destroyed
    chains: tuple[tuple[str, ...], ...] = ()  # its latest revisions, oldest first; a merge leaves a chain a side
    blocks: tuple[BlockRecord, ...] = ()

    @property
    def heads(self) -> list[str]:
        return [chain[-1] for chain in self.chains if chain]

    def written_into(self, revisions: Sequence[str]) -> list[BlockRecord]:
        """The blocks that the page had at the revisions that its frontmatter names, or else that it has now."""
        every = {revision for chain in self.chains for revision in chain}
        seen = {r for chain in self.chains for at in revisions if at in chain for r in chain[: chain.index(at) + 1]}
        unseen = every - seen if seen else set()
        return [b for b in self.blocks if b.since not in unseen and (not b.until or b.until in unseen)]

    def revised(self, blocks: Iterable[BlockRecord], state: dict[str, str], front: dict[str, Any]) -> "PageRecord":
        """The record of the page once it has these blocks."""
        wanted, live = dict.fromkeys(blocks), {b.identity: b for b in self.blocks if not b.until}
        if wanted.keys() == live.keys() and len(self.chains) == 1:
            return PageRecord(state, front, self.chains, self.blocks)
        revision = "r" + digest(*self.heads, *(block.hash for block in wanted), size=4)
        chain = (*dict.fromkeys(r for chain in self.chains for r in chain), revision)[-_REVISIONS:]
        kept = [
            b if b.until or b.identity in wanted else b._replace(until=revision)
            for b in self.blocks
            if not b.until or b.until in chain
        ]
        new = (block._replace(since=revision) for block in wanted if block not in live)
        return PageRecord(state, front, (chain,), (*kept, *new))


def read_record(path: str, text: str) -> PageRecord:
    state, front, chains, blocks = dict[str, str](), dict[str, Any](), list[tuple[str, ...]](), list[BlockRecord]()
    for number, given in read_lines(path, text):
        try:
            if "revisions" in given:
                chains.append(tuple(given["revisions"].split()))
            elif "state" in given:
                state = _merged_state({}, state, {name: str(value) for name, value in given["state"].items()})
                front = {**given.get("front", {}), **front}
            else:
                blocks.append(BlockRecord(**with_tuples(given)))
        except (TypeError, AttributeError):
            raise damaged(path, number) from None
    return PageRecord(state, front, tuple(dict.fromkeys(chains)), _without_repeats(blocks))


def write_record(record: PageRecord) -> str:
    head = {"state": dict(sorted(record.state.items())), "front": record.front}
    chains = ({"revisions": " ".join(chain)} for chain in record.chains)
    blocks = ({name: value for name, value in block._asdict().items() if value} for block in record.blocks)
    return write_lines([head, *chains, *blocks])


def merge_records(base: PageRecord, ours: PageRecord, theirs: PageRecord) -> PageRecord:
    chains = tuple(dict.fromkeys((*ours.chains, *theirs.chains)))
    return PageRecord(
        _merged_state(base.state, ours.state, theirs.state),
        pick(base.front, ours.front, theirs.front),
        tuple(chain for chain in chains if not any(chain[-1] in other[:-1] for other in chains)),
        _without_repeats([*ours.blocks, *theirs.blocks]),
    )


def _merged_state(base: dict[str, str], ours: dict[str, str], theirs: dict[str, str]) -> dict[str, str]:
    state = merge_maps(base, ours, theirs)
    for key in (key for key in _NAME_LISTS if "subject" in state and key in ours and key in theirs):
        state[key] = "\n".join(dict.fromkeys(f"{ours[key]}\n{theirs[key]}".split("\n")))
    return state


def _without_repeats(blocks: Iterable[BlockRecord]) -> tuple[BlockRecord, ...]:
    """A block that either side of a merge has taken out is out."""
    merged: dict[BlockRecord, BlockRecord] = {}
    for block in blocks:
        if block.until:
            merged[block._replace(until="")] = block
        else:
            merged.setdefault(block, block)
    return tuple(merged.values())
