"""Converts stdin: a line of JSON and then a file. Prints as JSON the text, or the cause, the hint and the line."""

import json
import sys

from wikimem._sources.convert.formats import convert_here
from wikimem._sources.convert.text import Given, Unreadable

# A compressed stream in a PDF states no size beforehand.
_MEMORY_BYTES = 4 << 30

if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    about = json.loads(sys.stdin.buffer.readline())
    try:
        print(json.dumps(convert_here(Given(sys.stdin.buffer.read(), *about))))
    except Unreadable as error:
        print(json.dumps(error.args))
