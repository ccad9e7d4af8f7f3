"""The model that `fix` writes for a candidate of its search."""

from functools import cached_property

import onnx
from msgspec import Struct

from c7xsim.base.errors import InputError
from c7xsim.fixing.search.candidate import SearchCandidate
from c7xsim.fixing.start import Start
from c7xsim.graph.infer import NodeError
from c7xsim.graph.ir import Model
from c7xsim.graph.pinning import pinned
from c7xsim.graph.topology import checked, with_own_decoding
from c7xsim.writers.onnx_model import restore_unread_inputs, to_onnx


class FixedModel(Struct, frozen=True, eq=False, dict=True):
    """A candidate and the start that it came from. The message that is proved is the very one that is written."""

    start: Start
    candidate: SearchCandidate

    @cached_property
    def model(self) -> Model:
        """Return the rewritten part, joined to any part that the compiler was not shown."""
        request, whole = self.candidate.request, self.start.whole
        trunk = self.candidate.context.pinned_model
        if trunk.outputs == whole.outputs and all(node.op != "Detection" for node in trunk.nodes):
            return trunk
        try:
            whole = pinned(whole, request.network.with_model(whole).at(request.shapes))
        except NodeError as error:
            raise InputError(
                f"{trunk.origin}: what follows its heads cannot be written at this size, at {error}."
            ) from None
        return checked(with_own_decoding(trunk, whole))

    @cached_property
    def proto(self) -> onnx.ModelProto:
        """Return the model as ONNX. It takes all the inputs of the user's file, unless it starts at inner tensors."""
        proto = to_onnx(self.model)
        if self.model.file:
            restore_unread_inputs(proto, self.model.file)
        return proto
