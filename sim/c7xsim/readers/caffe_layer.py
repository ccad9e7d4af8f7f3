"""One layer of a Caffe network, as its translator is given it."""

from collections.abc import Callable

from msgspec import Struct

from c7xsim.graph.ir import Shape
from c7xsim.readers.draft import Draft
from c7xsim.readers.prototxt import Message


def kind_of(message: Message) -> str:
    """INNER_PRODUCT and "InnerProduct" are one kind."""
    return message.text("type").replace("_", "").lower()


class Layer(Struct, frozen=True):
    """A layer's text, with its blobs' names in the model."""

    message: Message
    bottoms: list[str]  # Caffe's word for inputs
    tops: list[str]
    shapes: list[Shape]  # of the bottoms

    @property
    def kind(self) -> str:
        return kind_of(self.message)

    @property
    def shape(self) -> Shape:
        """Of the first bottom."""
        return self.shapes[0]

    def parameters(self, name: str = "") -> Message:
        """The block `NAME_param`, which is by default named after the kind."""
        return self.message.child(f"{name or self.kind}_param")


Translator = Callable[[Draft, Layer], None]  # adds the nodes that stand for a layer
