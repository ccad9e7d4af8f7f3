"""`precision` finds what quantisation costs a network, and the fastest way to get it back."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from c7xsim.api.arguments import (
    File,
    ModelSource,
    PerChannel,
    Progress,
    SimulationOptions,
    normalisation_of,
    public,
    rate_of,
    request_of,
    threshold_of,
)

if TYPE_CHECKING:
    from c7xsim.results.precision import Precision


@public
def precision(
    model: ModelSource,
    *,
    images: File,
    mean: PerChannel | None = None,
    scale: PerChannel | None = None,
    min_snr: float | None = None,
    fps: float | None = None,
    progress: Progress | None = None,
    **options: Unpack[SimulationOptions],
) -> "Precision":
    """Estimate what quantisation costs a trained ONNX network, which layers are to blame, and the fastest way back.

    Args:
        model: An ONNX model with its weights, or a config that names one.
        images: A folder of pictures, or of .npy files that each hold one input as the network takes it.
        mean: What is taken from a picture's pixels, which run from 0 to 255. Default: the config's, or else 0.
        scale: What they are then multiplied by. Default: the config's, or else 1.
        min_snr: The signal-to-noise ratio, in dB, that the `chosen` list of 16-bit layers must reach.
        fps: A frame rate to hold; the result says whether the chosen list does.
        progress: A function that is called with the runs done, and their total.
        options: As for `simulate`.

    Raises:
        InputError: A file or an argument cannot be used.
    """
    from c7xsim.quantisation.study import study

    min_snr_db = threshold_of(min_snr)
    wanted_fps = rate_of(fps)
    request = request_of(model, options).changed(normalisation_of(mean, scale))
    found = study(request, Path(images), min_snr_db, progress)
    return replace(found, chosen_result=replace(found.chosen_result, wanted_fps=wanted_fps))
