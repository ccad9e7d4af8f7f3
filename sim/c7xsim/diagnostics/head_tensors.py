"""Are the tensors that a detection file names the network's heads? If not, which are?"""

from collections.abc import Collection, Iterator

from c7xsim.base.errors import nearest
from c7xsim.base.units import listed
from c7xsim.compiler.extraction import least_shapes
from c7xsim.findings.finding import Finding
from c7xsim.findings.heads import HEAD_CHANNELS, HEAD_NOT_IN_MODEL
from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Graph, Tensor
from c7xsim.graph.topology import descendants, tensor_named
from c7xsim.readers.heads import Head, Heads
from c7xsim.request import Request

_MOST_HINTS = 8  # each searches all of the model's names
_ENDS_A_HEAD = ("Conv", "Concat")
_CARRIES_ON = ("Conv", "Relu", "Clip", "BatchNormalization")


def tensor_findings(request: Request, graph: Graph, heads: Heads, file: str) -> Iterator[Finding]:
    """Heads that the model lacks, and heads with the wrong number of channels."""
    known = tensor_named(request.network.source.model)
    absent = [head for head in heads.heads if head.tensor not in known]
    misfits = [head for head in heads.heads if _has_other_channels(graph.tensors.get(known.get(head.tensor, "")), head)]
    if not absent and not misfits:
        return
    whole = _whole_graph(request)
    if absent:
        names = listed([head.tensor or "(none)" for head in absent], 16)
        yield HEAD_NOT_IN_MODEL.raised(file=file, names=names, hint=_hint(absent, whole, known))
    for head in misfits:
        yield _wrong_channels(graph, whole, head, known[head.tensor], file)


def _has_other_channels(tensor: Tensor | None, head: Head) -> bool:
    if tensor is None or head.channels is None or len(tensor.shape) != 4:
        return False
    return head.channels not in (tensor.shape[1], tensor.shape[3])  # channels first, or last


def _whole_graph(request: Request) -> Graph:
    """The right tensors may lie past the config's cut."""
    model = request.network.source.model
    shapes = {name: request.shapes.get(name, least) for name, least in least_shapes(model).items()}
    return infer(model, shapes, request.network.exported, partial=True)


def _hint(absent: list[Head], whole: Graph, known: Collection[str]) -> str:
    fitting = []
    for channels in dict.fromkeys(head.channels for head in absent):
        fitting += _candidates(whole, channels)
    if fitting:
        return f"These have the right channels: {listed(fitting, 12)}."
    alike = []
    for head in absent[:_MOST_HINTS]:
        match = nearest(head.tensor, known)
        if match and not head.tensor.isdigit():  # numbers that look alike are no nearer in the graph
            alike.append(match)
    if alike:
        return f"Did you mean {listed(alike)}?"
    return f"The model ends in {listed(whole.outputs, 8)}."


def _wrong_channels(graph: Graph, whole: Graph, head: Head, name: str, file: str) -> Finding:
    shape = graph.tensors[name].shape
    same_plane = [other for other in _candidates(whole, head.channels) if whole.tensors[other].shape[2:] == shape[2:]]
    after = descendants(whole.nodes, [name])
    fitting = [other for other in same_plane if other in after] or same_plane
    if fitting:
        fix = f"Name {listed(fitting)} instead, which has {head.channels} channels, here and in any outDataNamesList."
    else:
        fix = "No tensor of this height and width has that many; check num_classes and the anchors."
    producer = graph.producers.get(name)
    nodes = producer.sources if producer else ()
    return HEAD_CHANNELS.raised(
        nodes, file=file, name=head.tensor, channels=shape[1], formula=head.formula, needed=head.channels, fix=fix
    )


def _candidates(graph: Graph, channels: int | None) -> list[str]:
    """Tensors that could be a head: results of a convolution or a Concat that no convolution follows."""
    names = []
    for node in graph.nodes:
        if node.op not in _ENDS_A_HEAD:
            continue
        name = node.outputs[0]
        shape = graph.tensors[name].shape
        is_inner = any(reader.op in _CARRIES_ON for reader in graph.consumers.get(name, ()))
        if len(shape) == 4 and shape[1] == channels and not is_inner:
            names.append(name)
    return names
