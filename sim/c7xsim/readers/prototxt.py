"""Protobuf text, read without a schema: TI's schemas change by release, and unknown fields must pass."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from c7xsim.base import limits
from c7xsim.base.errors import InputError, quoted
from c7xsim.base.values import as_flag, as_int, as_number

_TOKEN = re.compile(
    r"""(?P<skip>[^\S\n]+|\#[^\n]*|//[^\n]*|[,;\x1a])
      | (?P<newline>\n)
      | (?P<string>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\u201c\u201d][^\u201c\u201d\n]*+[\u201c\u201d])
      | (?P<mark>[{}<>\[\]:])
      | (?P<word>[^\s{}<>\[\]:,;\#"']+)
      | (?P<stray>.)""",
    re.VERBOSE,
)
_Token = tuple[str, str, int]  # kind, text, line


@dataclass
class Message:
    """Fields by name. Every field may repeat; where one value is wanted, the last counts."""

    origin: str
    line: int
    scalars: dict[str, list[tuple[str, int]]] = field(default_factory=dict)
    blocks: dict[str, list["Message"]] = field(default_factory=dict)

    @property
    def place(self) -> str:
        return f"{self.origin}, line {self.line}"

    def children(self, name: str) -> list["Message"]:
        return self.blocks.get(name, [])

    def child(self, name: str) -> "Message":
        """The named block, or an empty one."""
        return self.blocks[name][-1] if name in self.blocks else Message(self.origin, self.line)

    def texts(self, name: str) -> list[str]:
        return [text for text, _ in self.scalars.get(name, ())]

    def text(self, name: str, default: str = "") -> str:
        return (self.texts(name) or [default])[-1]

    def numbers(self, name: str) -> list[float]:
        return [as_number(text.rstrip("fF"), place) for text, place in self._placed(name)]

    def integers(self, name: str, low: int = -(2**31)) -> list[int]:
        return [as_int(text, place, low, 2**31) for text, place in self._placed(name)]

    def integer(self, name: str, default: int, low: int = -(2**31)) -> int:
        return (self.integers(name, low) or [default])[-1]

    def flag(self, name: str, default: bool) -> bool:
        return [default, *(as_flag(text, place) for text, place in self._placed(name))][-1]

    def _placed(self, name: str) -> list[tuple[str, str]]:
        return [(text, f"{self.origin}, line {line}, {name}") for text, line in self.scalars.get(name, ())]


def parse_prototxt(text: str, origin: str) -> Message:
    return _block(_tokens(text, origin), Message(origin, 1), depth=0)


def _tokens(text: str, origin: str) -> Iterator[_Token]:
    line = 1
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or ""
        if kind == "newline":
            line += 1
        elif kind == "stray":
            raise InputError(f"{origin}, line {line}: a quotation mark is never closed.")
        elif kind != "skip":
            yield kind, re.sub(r"\\(.)", r"\1", match[0][1:-1]) if kind == "string" else match[0], line
    while True:
        yield "end", "the end of the file", line


def _block(tokens: Iterator[_Token], message: Message, depth: int) -> Message:
    if depth > limits.NESTING:
        raise InputError(f"{message.place}: blocks are nested deeper than the limit of {limits.NESTING}.")
    while True:
        kind, name, line = next(tokens)
        if kind == "end" and depth:
            raise InputError(f"{message.place}: this block is never closed. The file may be cut short.")
        if kind == "end" or (depth and kind == "mark" and name in "}>"):
            return message
        if kind != "word":
            raise InputError(f"{message.origin}, line {line}: expected a field name, not {quoted(name)}.")
        token = next(tokens)
        if token[:2] == ("mark", ":"):
            token = next(tokens)
        elif token[0] != "mark":
            raise InputError(f"{message.origin}, line {line}: expected `:` or `{{` after {quoted(name)}.")
        if token[:2] == ("mark", "["):
            while (token := next(tokens))[:2] != ("mark", "]"):
                _value(tokens, token, message, name, depth)
        else:
            _value(tokens, token, message, name, depth)


def _value(tokens: Iterator[_Token], token: _Token, message: Message, name: str, depth: int) -> None:
    kind, text, line = token
    if kind == "mark" and text in "{<":
        message.blocks.setdefault(name, []).append(_block(tokens, Message(message.origin, line), depth + 1))
    elif kind in ("word", "string"):
        message.scalars.setdefault(name, []).append((text, line))
    else:
        raise InputError(f"{message.origin}, line {line}: expected a value for {quoted(name)}, not {quoted(text)}.")
