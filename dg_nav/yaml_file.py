"""The one reader of YAML files."""

from __future__ import annotations

import json
import os
import re
import reprlib
from typing import Any, ClassVar

import yaml

from dg_nav.user_file import checked_file, naming

MAX_BYTES = 500_000
MAX_DEPTH = 30
MAX_VALUES = 50_000  # an alias counts as everything that it stands for

_LETTERS_A_VALUE = 100  # a long text counts as several
_TAG = "tag:yaml.org,2002:"
# Text that is pasted from a web page brings no-break spaces.
_ODD_INDENT = re.compile(r"^ *[\t\xa0][ \t\xa0]*[^\s#]", re.MULTILINE)
_ODD_SPACE = re.compile(r"\t|(?<=:)\xa0")


class _Loader(yaml.SafeLoader):
    """A bounded loader that reads `1e-3` and `010` as decimals, and `no` and `1:30` as text."""

    yaml_implicit_resolvers: ClassVar[dict] = {}  # type: ignore[misc]

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = 0
        self._values = 0
        self._sizes: dict[int, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event, before = self.peek_event(), self._values
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise _refusal(f"nested more than {MAX_DEPTH} levels deep", event.start_mark)
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(event, yaml.AliasEvent):
            self._values += self._sizes.get(id(node), MAX_VALUES)  # no size yet: it holds itself
        else:
            self._values += 1 + len(getattr(event, "value", "")) // _LETTERS_A_VALUE
            self._sizes[id(node)] = self._values - before
            if isinstance(node, yaml.MappingNode):
                _refuse_repeated_keys(node)
        if self._values > MAX_VALUES:
            cause = f"more than {MAX_VALUES} values, counting aliases in full"
            raise _refusal(cause, event.start_mark)
        return node

    def fetch_more_tokens(self) -> None:
        try:
            super().fetch_more_tokens()
        except (ValueError, OverflowError) as error:
            raise _refusal("an escape stands for no character", self.get_mark()) from error

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, OverflowError, TypeError) as error:
            cause = f"{reprlib.repr(node.value)} does not fit its tag"
            raise _refusal(cause, node.start_mark) from error

    def construct_text(self, node: Any) -> str:
        """JSON, which is YAML too, escapes an emoji as two halves."""
        halves = self.construct_yaml_str(node).encode("utf-16", "surrogatepass")
        return halves.decode("utf-16", "surrogatepass")


_Loader.add_constructor(_TAG + "str", _Loader.construct_text)
_Loader.add_constructor(_TAG + "int", lambda _, node: int(str(node.value)))
for _kind, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]{1,100}",
    "float": r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|\.inf)|\.nan",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(f"(?=.{{0,200}}$)({_pattern})$"), None)


class _TextLoader(_Loader):
    yaml_implicit_resolvers: ClassVar[dict] = {}  # type: ignore[misc]


_TextLoader.add_implicit_resolver(_TAG + "merge", re.compile("<<$"), None)


def _refusal(cause: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=cause, problem_mark=mark)


def _refuse_repeated_keys(mapping: yaml.MappingNode) -> None:
    seen = set()
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                raise _refusal(f"the key {reprlib.repr(key.value)} is given twice", key.start_mark)
            seen.add(key.value)


def read_yaml(path: str | os.PathLike[str], *, as_text: bool = False) -> dict:
    """The mapping in a YAML file. Any fault is a ValueError that names the file.

    With `as_text`, numbers and the like stay as they were typed.
    """
    with naming(path):
        content = checked_file(path, MAX_BYTES).read_bytes()
    try:
        mapping = yaml.load(_plain_text(content), _TextLoader if as_text else _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise ValueError(f"{path}{line}: {cause}") from error
    if not isinstance(mapping, dict):
        raise ValueError(f"{path}: expected lines of the form 'key: value'")
    return mapping


def _plain_text(content: bytes) -> str:
    """With spaces for tabs, which YAML allows after a line's indentation and PyYAML does not."""
    try:
        text = content.decode(json.detect_encoding(content))  # YAML's rule is the same
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding)
        raise _refusal("this is not UTF-8 text: save the file as UTF-8", _end(before)) from error
    if found := _Loader.NON_PRINTABLE.search(text):
        raise _refusal(f"the character {found[0]!r} is not text", _end(text[: found.start()]))
    if found := _ODD_INDENT.search(text):
        raise _refusal("indent with plain spaces, not tabs", _end(text[: found.start()]))
    return _ODD_SPACE.sub(" ", text)


def _end(text: str) -> yaml.Mark:
    return yaml.Mark("", len(text), text.count("\n"), 0, None, 0)
