"""Converts stdin, and prints as JSON the text, or the cause, the hint and the line."""

import json
import sys

from wikimem._sources.convert.formats import convert_here
from wikimem._sources.convert.text import Unreadable

# A compressed stream in a PDF states no size beforehand.
_MEMORY_BYTES = 4 << 30

if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    try:
        print(json.dumps(convert_here(sys.stdin.buffer.read(), sys.argv[1], float(sys.argv[2]))))
    except Unreadable as error:
        print(json.dumps(error.args))
