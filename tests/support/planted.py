"""Small networks with seeded weights, into which a test plants one weakness at 8 bits, and frames for them."""

from pathlib import Path

import numpy as np
import onnxruntime

from c7xsim.api.arguments import request_of
from c7xsim.quantisation.emulator import Emulator
from c7xsim.readers.frames import Frames
from helpers import node, onnx_model

SHAPE = (1, 3, 12, 16)
CHANNELS = 16
PLAIN = {"accuracy_level": 0, "quantization_scale_type": 4, "add_data_convert_ops": 3}


def filters(outputs, inputs, side=3, seed=0):
    values = np.random.default_rng(seed).standard_normal((outputs, inputs, side, side))
    return values * (2 / (inputs * side * side)) ** 0.5


def conv(name, source, weights, **attrs):
    return node("Conv", f"{source} {weights}", name, **{"pads": [1] * 4, **attrs})


def chain_weights(depth=4):
    return {f"w{index}": filters(CHANNELS, CHANNELS if index else 3, seed=index) for index in range(depth)}


def chain(weights=None, activation="Relu"):
    """Return convolutions conv0, conv1 and so on, with an activation act0, act1 after each but the last."""
    weights = weights or chain_weights()
    depth = sum(name[0] == "w" for name in weights)
    nodes = []
    for index in range(depth):
        operands = f"w{index} b{index}" if f"b{index}" in weights else f"w{index}"
        nodes.append(conv(f"conv{index}", f"act{index - 1}" if index else "x", operands))
        if index < depth - 1:
            nodes.append(node(activation, f"conv{index}", f"act{index}"))
    return onnx_model(nodes, {"x": SHAPE}, [f"conv{depth - 1}"], weights)


def with_loud_channel(weights, index):
    """Make one channel of a layer 200 times as large, and let the next layer undo that."""
    weights[f"w{index}"][0] *= 200
    weights[f"w{index + 1}"][:, 0] /= 200
    return weights


def with_loud_weights(weights, index):
    """Give a layer huge weights on a channel that is always zero."""
    weights[f"w{index - 1}"][1] = 0
    weights[f"w{index}"][0, 1] *= 300
    return weights


def arrays(count=4, shape=SHAPE, seed=0):
    return list(np.random.default_rng(seed).standard_normal((count, *shape)).astype(np.float32))


def frames_of(values=None):
    values = arrays() if values is None else values
    return Frames(Path("frames"), tuple({"x": each} for each in values), {}, frozenset())


def folder_of(parent, values=None):
    folder = parent / "frames"
    folder.mkdir()
    for index, each in enumerate(arrays() if values is None else values):
        np.save(folder / f"{index:02}.npy", each)
    return folder


def request_for(model, runtime_options=None, **options):
    given = {"device": "am68a", "input_type": "float32", "runtime_options": PLAIN | (runtime_options or {})}
    if options.get("device") == "tda4vm":
        given["runtime_options"] = PLAIN | {"quantization_scale_type": 1} | (runtime_options or {})
    return request_of(model, given | options)


def emulator_of(model, runtime_options=None, values=None, **options):
    return Emulator(request_for(model, runtime_options, **options), frames_of(values))


def signal_of(model, runtime_options=None, values=None, **options):
    emulator = emulator_of(model, runtime_options, values, **options)
    return min(output.snr_db for output in emulator.measure(emulator.as_asked))


def outputs_of(model, values=None):
    """Run a model as it is written, and return its first output on each frame."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model if isinstance(model, bytes) else model.SerializeToString(), options)
    return np.array([session.run(None, {"x": each})[0] for each in (arrays() if values is None else values)])


def snr_db(wanted, got):
    return 10 * np.log10(np.square(wanted).sum() / max(np.square(wanted - got).sum(), 1e-30))
