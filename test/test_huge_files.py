"""Files that would take all the memory there is, or for ever, read under a cap on memory."""

import os
import resource
import struct
import zipfile
import zlib
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.samples import MAP, READERS, write

from dg_nav.navigation.mapping.map_file import load_map
from dg_nav.navigation.storage.memory import MAX_BYTES, load_memory
from dg_nav.report.command import write_report

MEMORY = Path(__file__).parent / "navigation/data/version2.dgnav"
ALL_READERS = {**READERS, "memory": load_memory}
DOUBLING = "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40))
TEXTS = {
    "lists": ("a: " + "[" * 400_000, "nested more than"),
    "mappings": ('{"a": ' * 80_000, "nested more than"),
    "merges": ("a0: &a0 {x: 1}\n" + DOUBLING, "counting aliases"),
    "long aliases": ("a: [&s " + "x" * 50_000 + ", *s" * 40_000 + "]", "counting aliases"),
}


@contextmanager
def spare_memory(megabytes):
    """No more address space than is in use now, and so much."""
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 2**20, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def refused(read, file, cause):
    with spare_memory(200), pytest.raises(ValueError, match=f"{file.name}.*{cause}"):
        read(file)


def white_png(width, height, rows):
    """With alpha. The header claims `height` rows, and there are `rows`."""

    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">2I5B", width, height, 8, 6, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress((b"\0" + b"\xff" * 4 * width) * rows, 1)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [header, pixels, b"IEND"]))


def map_of(folder, image):
    (folder / "image").write_bytes(image)
    return write(folder, MAP.replace("étage 1.png", "image"))


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize("name", TEXTS)
def test_a_text_that_nests_or_expands(tmp_path, kind, name):
    text, cause = TEXTS[name]
    refused(READERS[kind], write(tmp_path, text), cause)


@pytest.mark.parametrize("kind", ALL_READERS)
def test_a_huge_file_a_pipe_and_a_folder(tmp_path, kind):
    with (tmp_path / "huge").open("wb") as stream:
        stream.truncate(2**32)
    os.mkfifo(tmp_path / "pipe")
    refused(ALL_READERS[kind], tmp_path / "huge", "larger than the limit")
    refused(ALL_READERS[kind], tmp_path / "pipe", "file")
    refused(ALL_READERS[kind], tmp_path, "file")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [(9000, 9000), (10_000, 10_000), (1, 70_000_000), (10**6, 10**6)])
def test_an_image_that_claims_a_giant_size(tmp_path, size):
    refused(load_map, map_of(tmp_path, white_png(*size, rows=1)), "past the limit")
    refused(load_map, map_of(tmp_path, b"P5 %d %d 255 " % size), "past the limit")


def test_a_large_image_is_in_memory_only_once(tmp_path):
    file = map_of(tmp_path, white_png(5000, 5000, rows=5000))
    with spare_memory(200):  # the image takes 100 MB
        assert not load_map(file).pixels.any()


def test_a_report_refuses_a_giant_map_before_it_lists_the_walls(tmp_path):
    file = write(tmp_path, MAP)
    Image.fromarray(np.tile(np.eye(2, dtype=bool), (2200, 2200))).save(tmp_path / "étage 1.png")
    refused(lambda file: write_report(MEMORY, file, None, tmp_path), file, "the limit is")


def test_an_image_that_is_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    refused(load_map, write(tmp_path, MAP.replace("étage 1.png", "pipe")), "not an ordinary file")


@pytest.mark.parametrize("name", ["header.json", "forbidden"])
def test_an_archive_that_unpacks_to_far_more(tmp_path, name):
    file = tmp_path / "bomb.dgnav"
    with (
        zipfile.ZipFile(MEMORY) as clean,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for other in set(clean.namelist()) - {name}:
            archive.writestr(other, clean.read(other))
        with archive.open(name, "w") as stream:
            for _ in range(5):
                stream.write(bytes(MAX_BYTES))
    refused(load_memory, file, "larger than the limit")
