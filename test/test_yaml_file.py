import pytest

from dg_nav.yaml_file import MAX_BYTES, read_yaml

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)
)


def read(tmp_path, content):
    path = tmp_path / "file.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_yaml(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path, encoding):
    text = "name: café\r\n\r\nsize: 1\r\n"
    assert read(tmp_path, text.encode(encoding)) == {"name": "café", "size": 1}


def test_values_mean_what_they_look_like(tmp_path):
    content = read(tmp_path, "a: [1e-3, 010, -.5, no, 1:30, 2024-01-01, true, ~]\nb:\n")
    assert content == {"a": [0.001, 10, -0.5, "no", "1:30", "2024-01-01", True, None], "b": None}


def test_aliases_and_merges_work(tmp_path):
    assert read(tmp_path, "a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: 2\na: 3\n", "line 3: the key 'a' is given twice"),
        ("a:\n\tb: 2\n", "line 2: indent with plain spaces"),
        ("a: 1\nb: \0", "line 2: the character"),
        ('a: "\\UFFFFFFFF"', "line 1: an escape"),
        ("a: " + "[" * 5000, "nested more than"),
        (ALIAS_BOMB, "counting aliases"),
        ("a: &a [*a]", "counting aliases"),
        ("#" * (MAX_BYTES + 1), "larger than"),
        ("a: !!python/object/apply:os.getcwd []", "line 1"),
        ("a: !!bool maybe", "line 1: 'maybe' does not fit its tag"),
        (b"a: 1\nb: caf\xe9\n", "line 2: this is not UTF-8"),
        ("", "key: value"),
        ("- a", "key: value"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_by_name(tmp_path, content, message):
    with pytest.raises(ValueError, match=rf"file\.yaml.*{message}"):
        read(tmp_path, content)


def test_a_folder_is_no_file(tmp_path):
    with pytest.raises(ValueError, match="a folder, not a file"):
        read_yaml(tmp_path)
