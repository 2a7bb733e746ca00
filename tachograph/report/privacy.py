"""A report is made to be shared, so it names files without the folders that they lie in."""

import re

_QUOTED_FOLDERS = re.compile(r"""(?<=(['"]))(?:~\w*|\.\.)?/(?:(?:(?!\1).)*/)?(?=(?:(?!\1)[^/])*\1)""")
_FOLDERS = re.compile(
    r"""(?<![\w.)\]/])(?:~\w*|\.\.)?/+(?=[^\s/])  # the root, and not the slash in "m/s" or "a / b"
    (?:[^\s/'"]*[^\s/'",:;](?:\ [^\s/'"]+){0,2}/+)*  # folders, whose names may have a few words""",
    re.VERBOSE,
)


def without_folders(text: str) -> str:
    """`/home/me/model.pth` becomes `…/model.pth`. A web address loses its host in the same way."""
    for pattern in _QUOTED_FOLDERS, _FOLDERS:
        text = pattern.sub("…\0", text)
    return text.replace("\0", "/")
