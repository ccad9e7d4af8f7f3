"""`probe` makes a kit that measures a board."""

from typing import TYPE_CHECKING, Unpack

from c7xsim.api.arguments import ModelSource, Progress, SimulationOptions, options_in, public, request_of
from c7xsim.base.errors import InputError, Option

if TYPE_CHECKING:
    from c7xsim.results.probe import Kit

_OF_THE_BOARD = ("device", "sdk", "overrides")


@public
def probe(*models: ModelSource, progress: Progress | None = None, **options: Unpack[SimulationOptions]) -> "Kit":
    """Design small networks whose times on a board let `calibrate` fit it. `save` writes them, with their scripts.

    Given models, the probes favour what those lean on, and the models are timed too, as a check. `device`, `sdk` and
    `overrides` describe the board; the other options are those of `simulate`, and apply to the models.
    """
    from c7xsim.probing.driver import make_kit

    for key, value in options.items():
        if not models and key not in _OF_THE_BOARD and value not in (None, ()):
            raise InputError(Option(key), " applies to your own models, and none was given.")
    return make_kit(options_in(options), [request_of(model, options) for model in models], progress)
