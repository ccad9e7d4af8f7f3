"""Parse protobuf text without a schema, since TI's schemas change by release and unknown fields must pass."""

import re
from collections.abc import Iterator

from msgspec import Struct, field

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
_INT32 = 2**31


class Scalar(Struct, frozen=True):
    """A field's value, as it is written."""

    text: str
    place: str


class Message(Struct):
    """A block of fields. Every field may repeat; where one value is wanted, the last counts."""

    origin: str
    line: int
    scalars: dict[str, list[Scalar]] = field(default_factory=dict)
    blocks: dict[str, list["Message"]] = field(default_factory=dict)

    @property
    def place(self) -> str:
        """The file and line where the block starts, for messages."""
        return f"{self.origin}, line {self.line}"

    def children(self, name: str) -> list["Message"]:
        """Return every block of this name."""
        return self.blocks.get(name, [])

    def child(self, name: str) -> "Message":
        """Return the last block of this name, or an empty one."""
        if name in self.blocks:
            return self.blocks[name][-1]
        return Message(self.origin, self.line)

    def texts(self, name: str) -> list[str]:
        """Return every value of a string or enum field."""
        return [scalar.text for scalar in self.scalars.get(name, ())]

    def text(self, name: str, default: str = "") -> str:
        """Return the last value of a string or enum field."""
        return [default, *self.texts(name)][-1]

    def numbers(self, name: str) -> list[float]:
        """Return every value of a float field. A value may be written as 0.5f."""
        return [as_number(scalar.text.rstrip("fF"), scalar.place) for scalar in self.scalars.get(name, ())]

    def number(self, name: str) -> float | None:
        """Return the last value of a float field, or None if it is absent."""
        return [None, *self.numbers(name)][-1]

    def integers(self, name: str, low: int = -_INT32) -> list[int]:
        """Return every value of an integer field."""
        return [as_int(scalar.text, scalar.place, low, _INT32) for scalar in self.scalars.get(name, ())]

    def integer(self, name: str, default: int, low: int = -_INT32) -> int:
        """Return the last value of an integer field."""
        return [default, *self.integers(name, low)][-1]

    def flag(self, name: str, default: bool) -> bool:
        """Return the last value of a boolean field."""
        if name not in self.scalars:
            return default
        last = self.scalars[name][-1]
        return as_flag(last.text, last.place)


class _Token(Struct, frozen=True):
    kind: str  # string, mark, word or end
    text: str
    line: int

    def is_mark(self, marks: str) -> bool:
        return self.kind == "mark" and self.text in marks


def parse_prototxt(text: str, origin: str) -> Message:
    """Parse a whole file as one block. `origin` names it in messages."""
    root = Message(origin, 1)
    _read_fields(_tokens(text, origin), root, depth=0)
    return root


def _tokens(text: str, origin: str) -> Iterator[_Token]:
    line = 1
    for found in _TOKEN.finditer(text):
        match found.lastgroup:
            case "newline":
                line += 1
            case "stray":
                raise InputError(f"{origin}, line {line}: a quotation mark is never closed.")
            case "string":
                unescaped = re.sub(r"\\(.)", r"\1", found[0][1:-1])
                yield _Token("string", unescaped, line)
            case "mark" | "word" as kind:
                yield _Token(kind, found[0], line)
    while True:
        yield _Token("end", "the end of the file", line)


def _read_fields(tokens: Iterator[_Token], message: Message, depth: int) -> None:
    """Fill `message`, up to its closing brace or the end of the file."""
    if depth > limits.NESTING:
        raise InputError(f"{message.place}: blocks are nested deeper than the limit of {limits.NESTING}.")
    is_nested = depth > 0
    for token in tokens:
        if token.kind == "end" and is_nested:
            raise InputError(f"{message.place}: this block is never closed. The file may be cut short.")
        if token.kind == "end" or (is_nested and token.is_mark("}>")):
            return
        if token.kind != "word":
            raise InputError(f"{message.origin}, line {token.line}: expected a field name, not {quoted(token.text)}.")
        _read_field(tokens, token, message, depth)


def _read_field(tokens: Iterator[_Token], name: _Token, message: Message, depth: int) -> None:
    """Read what follows a field's name: `: value`, a block, or a list of either."""
    token = next(tokens)
    if token.is_mark(":"):
        token = next(tokens)
    elif token.kind != "mark":
        raise InputError(f"{message.origin}, line {name.line}: expected `:` or `{{` after {quoted(name.text)}.")
    if not token.is_mark("["):
        _read_value(tokens, token, message, name.text, depth)
        return
    for item in tokens:
        if item.is_mark("]"):
            return
        _read_value(tokens, item, message, name.text, depth)


def _read_value(tokens: Iterator[_Token], first: _Token, message: Message, name: str, depth: int) -> None:
    place = f"{message.origin}, line {first.line}"
    if first.is_mark("{<"):
        block = Message(message.origin, first.line)
        _read_fields(tokens, block, depth + 1)
        message.blocks.setdefault(name, []).append(block)
    elif first.kind in ("word", "string"):
        message.scalars.setdefault(name, []).append(Scalar(first.text, f"{place}, {name}"))
    else:
        raise InputError(f"{place}: expected a value for {quoted(name)}, not {quoted(first.text)}.")
