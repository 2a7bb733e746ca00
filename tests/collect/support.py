"""Runs `collect`, and reads what it wrote as a consumer would."""

import gzip
import json

import numpy as np

from tests.support.commands import succeeds


def command(routes, out, *options):
    return "collect", routes, "--out", out, "--embedded", "--workers", 1, *options


def collect(routes, out, *options):
    succeeds(*command(routes, out, *options))
    return clips(out)


def clips(out):
    return sorted(out.glob("v1/*"))


def annotations(clip):
    return [json.loads(gzip.decompress(path.read_bytes())) for path in sorted(clip.glob("anno/*"))]


def through(matrix, points):
    return np.asarray(points) @ np.array(matrix)[:3, :3].T + np.array(matrix)[:3, 3]


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
