"""`simulate` and `check` make one simulation."""

from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from c7xsim.api.arguments import ModelSource, SimulationOptions, public, rate_of, request_of

if TYPE_CHECKING:
    from c7xsim.results.simulation import Result


@public
def simulate(model: ModelSource, *, fps: float | None = None, **options: Unpack[SimulationOptions]) -> "Result":
    """Will it run, how fast, and where does the time go?

    An option that is left out or None takes the value in the model's config, or else the default shown here.

    Args:
        model: A zoo name, a model file, a TIDL config or compiled package, an onnx.ModelProto, or a file's bytes.
        fps: A frame rate to hold; the result says whether it does.
        device: A built-in device, a device YAML or TI's device_config.cfg. Default "tda4vm".
        sdk: The release, as "9.2" or "09_02_07_00". Default: the newest.
        flow: "tidlrt", where a refused layer is an error, or "osrt", where it runs on the Arm.
        size: Input height and width. Default: the model's.
        shape: The whole shape of an input that is no image, as "1x16000", or such shapes by input name.
        bits: 8, 16 or 32. Default 8.
        batch: Frames in a call. Default: the model's.
        cores: C7x cores that share the network. Default 1.
        high_res: TIDL's high-resolution optimisation. Default off.
        input_type: The element type that the application hands over.
        data_convert: Convert on the C7x: 1 inputs, 2 outputs, 3 both.
        deny: Operator types or node names to keep on the Arm.
        overrides: Device figures to change, by dotted key.
        exact: Simulate every block, with no steady-state shortcut.
        network: A model file to use in place of the one that the config names.
        runtime_options: The dictionary that ONNX Runtime's TIDL provider is given; laid over the config's.

    Raises:
        InputError: A file or an argument cannot be used.
    """
    request = request_of(model, options)
    from c7xsim.fixing.remedies import simulate_with_remedies

    return replace(simulate_with_remedies(request), wanted_fps=rate_of(fps))


check = simulate  # the command of this name only prints another part of the result
