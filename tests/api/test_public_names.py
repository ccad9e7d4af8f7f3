"""The public API is whole and typed."""

import inspect
import typing

import pytest

import c7xsim
from helpers import ROOT

FUNCTIONS = [name for name in c7xsim.__all__ if name.islower()]
TYPES = [getattr(c7xsim, name) for name in c7xsim.__all__ if not name.islower()]


def keywords_of(function):
    """Return the names of the function's parameters, with `**options` replaced by the keys of its TypedDict."""
    names = set()
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            (options,) = typing.get_args(parameter.annotation)
            names.update(options.__annotations__)
        else:
            names.add(parameter.name)
    return names


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_types_its_options_and_returns_a_public_type(name):
    signature = inspect.signature(getattr(c7xsim, name))
    for parameter in signature.parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD or typing.get_origin(parameter.annotation) is typing.Unpack
    returned = getattr(signature.return_annotation, "__name__", signature.return_annotation)
    assert set(returned.split(" | ")) <= set(c7xsim.__all__)


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - {"system", "choose", "validate", "devices", "zoo_networks"}))
def test_a_function_of_a_model_takes_the_options_of_simulate(name):
    options = keywords_of(c7xsim.simulate) - {"model", "fps"}
    if name == "diff":
        options.remove("network")  # it could not stand in for both models
    assert options <= keywords_of(getattr(c7xsim, name))


def test_every_released_name_is_still_public():
    released = (ROOT / "tests/released/b3e03ef/names.txt").read_text().split()
    assert [name for name in released if name not in c7xsim.__all__ or not hasattr(c7xsim, name)] == []


def test_an_error_names_the_argument_in_python_and_the_flag_on_the_command_line():
    with pytest.raises(c7xsim.InputError, match=r"^`data_convert`: ") as raised:
        c7xsim.simulate("resnet18", data_convert=9)
    assert raised.value.for_command_line().startswith("--data-convert: ")
