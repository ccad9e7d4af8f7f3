"""What a network must hold to resemble a user's report. Each pattern returns the names of the nodes that match."""

from c7xsim.base.units import bytes_text
from c7xsim.compiler.program import Layer
from c7xsim.compiler.rules.subject import Subject, has_several_variables
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.ir import Graph, Node, real_rank
from c7xsim.planner.plan import Plan
from c7xsim.results.simulation import Build

WHOLE_NETWORK = [""]  # a match that no node stands for
_LARGEST_FC_SEEN_TO_FAIL_BYTES = 2048 * 91224
_BEFORE_CHANNEL_ATTENTION_SOFTMAX = ("Sub", "Expand", "ReduceMax", "MatMul")  # the nearest first
_MOST_LAYERS_NAMED = 4


def offloaded(build: Build, *ops: str) -> list[Subject]:
    """Return the nodes of these operators that run on the C7x."""
    graph, target = build.compiled.graph, build.target
    subjects = []
    for node in graph.nodes:
        if node.op in ops and build.compiled.partition.is_offloaded(node):
            subjects.append(Subject(build.request.network.model, graph, node, target.bits, target.model_batch))
    return subjects


def sigmoid_after_conv(build: Build) -> list[str]:
    """Match each Sigmoid, or SiLU, that follows a convolution."""
    return [subject.node.name for subject in offloaded(build, "Sigmoid", "SiLU") if subject.conv_before]


def silu_after_conv_at_8_bits(build: Build) -> list[str]:
    """Match each SiLU that follows a convolution. A network at 16 bits has another report."""
    if build.target.bits != 8:
        return []
    return [subject.node.name for subject in offloaded(build, "SiLU") if subject.conv_before]


def softmax_of_planes(build: Build) -> list[str]:
    """Match each Softmax over a feature map, as opposed to a classifier's one row."""
    return [subject.node.name for subject in offloaded(build, "Softmax") if real_rank(subject.shape[1:]) > 1]


def depth_to_space_after_pointwise_conv(build: Build) -> list[str]:
    """Match each DepthToSpace after a 1x1 convolution, the form that TI otherwise advises."""
    names = []
    for subject in offloaded(build, "DepthToSpace"):
        if subject.conv_before and subject.conv_before.window.kernel == (1, 1):
            names.append(subject.node.name)
    return names


def conv_leaving_and_feeding(build: Build) -> list[str]:
    """Match each convolution whose output both leaves the subgraph and feeds another convolution."""
    if build.target.flow != "osrt" or build.target.data_convert != 3:
        return []
    leaving: set[str] = set()
    feeding: set[str] = set()
    convs = []
    for layer in _c7x_layers(build.plan):
        if layer.kind is kinds.CONVERT:
            leaving.update(layer.inputs)
        elif layer.kind is kinds.CONV:
            feeding.update(layer.inputs)
            convs.append(layer)
    return [conv.name for conv in convs if conv.outputs[0] in leaving and conv.outputs[0] in feeding]


def huge_fc(build: Build) -> list[str]:
    """Match each fully connected layer as large as the one that failed. Nothing is known of smaller ones."""
    layers = [layer for layer in _c7x_layers(build.plan) if layer.kind is kinds.FC]
    return [layer.name for layer in layers if layer.weight_bytes >= _LARGEST_FC_SEEN_TO_FAIL_BYTES]


def channel_attention(build: Build) -> list[str]:
    """Match each channel attention block, offloaded or not, since it was the compiler that hung."""
    graph = build.compiled.graph
    names: list[str] = []
    for node in graph.nodes:
        if node.op == "Softmax":
            names += [member.name for member in _chain_before(graph, node, _BEFORE_CHANNEL_ATTENTION_SOFTMAX)]
    return names


def deconv_without_shapes(build: Build) -> list[str]:
    """Match each ConvTranspose whose input's shape the file does not state."""
    model = build.request.network.model
    if not model.opset or build.target.flow != "osrt":
        return []
    known = {*model.stated, *build.request.shapes}
    return [subject.node.name for subject in offloaded(build, "ConvTranspose") if subject.node.inputs[0] not in known]


def wide_7x7_depthwise(build: Build) -> list[str]:
    """Match each 7x7 depthwise convolution whose channels do not all fit one panel, at seven rows each."""
    most_channels = build.target.device.mma.panel_at(build.target.bits) // 7
    names = []
    for subject in offloaded(build, "Conv"):
        window = subject.window
        if window.kernel == (7, 7) and window.groups == subject.shape[1] > most_channels:
            names.append(subject.node.name)
    return names


def matmul_of_variables(build: Build) -> list[str]:
    """Match each MatMul of two computed tensors, as in attention."""
    return [subject.node.name for subject in offloaded(build, "MatMul") if has_several_variables(subject)]


def all_16_bit(build: Build) -> list[str]:
    """Match a network that is wholly at 16 bits."""
    return WHOLE_NETWORK if build.target.bits == 16 else []


def batch_through_runtime(build: Build) -> list[str]:
    """Match a batch under the open-source runtimes. The import tool took batches earlier."""
    return WHOLE_NETWORK if build.target.batch > 1 and build.target.flow == "osrt" else []


def spilled_pool_and_shuffle(build: Build) -> list[str]:
    """Match a 3x3 average pool and a channel shuffle, if a tensor of either does not fit in L3."""
    layers = _pools_and_shuffles(build.plan)
    if {layer.kind for layer in layers} != {kinds.POOL, kinds.SHUFFLE}:
        return []
    tensors: list[str] = []
    names: list[str] = []
    for layer in layers:
        tensors += layer.inputs + layer.outputs
        names += layer.nodes
    is_spilled = any(build.plan.buffer_of(tensor).memory == "ddr" for tensor in tensors)
    return names if is_spilled else []


def whereabouts(plan: Plan, nodes: list[str]) -> str:
    """Return where the pools and shuffles among these nodes put their results."""
    layers = [layer for layer in _pools_and_shuffles(plan) if layer.name in nodes]
    places = []
    for layer in layers[:_MOST_LAYERS_NAMED]:
        buffer = plan.buffer_of(layer.outputs[0])
        places.append(f"{layer.name} writes {bytes_text(buffer.size_bytes)} to {buffer.memory.upper()}")
    return ", and ".join(places)


def _c7x_layers(plan: Plan) -> list[Layer]:
    return [step.layer for step in plan.steps if not step.layer.on_arm]


def _pools_and_shuffles(plan: Plan) -> list[Layer]:
    layers = []
    for layer in _c7x_layers(plan):
        is_smoothing = layer.op == "AveragePool" and layer.window.kernel == (3, 3) and layer.window.strides == (1, 1)
        if is_smoothing or layer.kind is kinds.SHUFFLE:
            layers.append(layer)
    return layers


def _chain_before(graph: Graph, last: Node, ops: tuple[str, ...]) -> list[Node]:
    """Return the node and a line of its ancestors with these operators, nearest first, or else an empty list."""
    chain = [last]
    for op in ops:
        producers = [graph.producers[name] for name in chain[-1].inputs if name in graph.producers]
        matching = [producer for producer in producers if producer.op == op]
        if not matching:
            return []
        chain.append(matching[0])
    return chain
