"""A program that `rewriting` runs inside a mirror, because git-filter-repo works on the current folder and prints."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import git_filter_repo as fr


def main() -> None:
    plan = json.load(sys.stdin)
    changes = {(os.fsencode(path), blob.encode()): number for path, blob, number in plan["changes"]}

    def edit(commit: Any, _: object) -> None:
        if (message := plan["messages"].get(commit.original_id.decode())) is not None:
            commit.message = message.encode("utf-8", "surrogateescape")
        for change in commit.file_changes:
            number = changes.get((change.filename, change.blob_id), -1)
            if number is None:
                change.type, change.blob_id, change.mode = b"D", None, None
            elif number >= 0:
                blob = fr.Blob(Path("blobs", str(number)).read_bytes())
                rewriter.insert(blob)
                change.blob_id = blob.id

    options = fr.FilteringOptions.parse_args(
        ["--force", "--quiet", "--replace-refs", "delete-no-add", "--refs", *plan["refs"]]
    )
    rewriter = fr.RepoFilter(options, commit_callback=edit)
    rewriter.run()


if __name__ == "__main__":
    main()
