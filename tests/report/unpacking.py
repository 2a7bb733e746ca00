import base64
import gzip
import re


def unpacked(report):
    """Returns all the text of a report's file, with that of its packed replays."""
    page = report.read_text()
    replays = [gzip.decompress(base64.b64decode(each)) for each in re.findall(r'id="replay-[^>]*>([^<]*)', page)]
    return page + b"".join(replays).decode("unicode_escape")
