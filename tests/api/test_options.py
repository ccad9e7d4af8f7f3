"""The options that the functions and the commands share, and how messages name them."""

import ast
import re

import pytest

import c7xsim
from c7xsim.api.arguments import SimulationOptions
from c7xsim.base.errors import Option
from c7xsim.cli import commands
from c7xsim.targets.options import PARSERS
from helpers import ROOT, command

SOURCE = ROOT / "sim/c7xsim"


def flags_of(*names):
    parameters = [parameter for name in names for parameter in commands.get_command(None, name).params]
    return {flag for parameter in parameters for flag in (*parameter.opts, *parameter.secondary_opts)}


def syntax_nodes(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def test_each_option_has_a_type_a_parser_a_flag_and_a_description():
    typed = set(SimulationOptions.__annotations__)
    assert typed == {*PARSERS, "network", "runtime_options"}
    assert {Option(keyword).flag for keyword in typed - {"runtime_options"}} <= flags_of("run")
    assert typed <= set(re.findall(r"^ +(\w+): ", c7xsim.simulate.__doc__, re.MULTILINE))


def test_every_option_that_a_message_names_is_a_real_flag():
    named = {}
    for path in SOURCE.rglob("*.py"):
        for node in syntax_nodes(path):
            is_option = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Option"
            if is_option and isinstance(node.args[0], ast.Constant):
                named[Option(node.args[0].value).flag] = path.relative_to(SOURCE)
    real = flags_of(*commands.list_commands(None))
    assert "--vary" in named
    assert {flag: path for flag, path in named.items() if flag not in real} == {}


def test_no_message_below_the_command_line_spells_a_flag():
    real = flags_of(*commands.list_commands(None))
    spelt = []
    command_lines = {*SOURCE.glob("cli/*.py"), *SOURCE.glob("scripts/*.py")}
    for path in set(SOURCE.rglob("*.py")) - command_lines:
        nodes = list(syntax_nodes(path))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
                flags = real.intersection(re.findall(r"--[a-z][\w-]*", node.value))
                spelt += [f"{path.relative_to(SOURCE)}:{node.lineno} {flag}" for flag in flags]
    assert spelt == []


@pytest.mark.parametrize(
    ("function", "arguments", "keyword", "meant"),
    [
        (c7xsim.simulate, ["resnet18"], "devcie", "device"),
        (c7xsim.sweep, ["resnet18"], "largets", "largest"),
        (c7xsim.fix, ["resnet18"], "highres", "high_res"),
        (c7xsim.diff, ["resnet18", "resnet18"], "network", None),
        (c7xsim.devices, [], "bits", None),
        (c7xsim.validate, ["timings.csv"], "device", None),
    ],
)
def test_a_keyword_that_the_function_does_not_take_is_refused(function, arguments, keyword, meant):
    with pytest.raises(c7xsim.InputError) as refusal:
        function(*arguments, **{keyword: 1})
    suggestion = f" Did you mean {meant}?" if meant else ""
    assert str(refusal.value) == f"{function.__name__}: unknown option '{keyword}'.{suggestion}"


def test_an_option_that_is_none_is_not_set():
    unset = dict.fromkeys(SimulationOptions.__annotations__)
    assert c7xsim.simulate("resnet18", **unset) == c7xsim.simulate("resnet18")


def test_a_study_names_options_as_its_caller_spells_them():
    with pytest.raises(c7xsim.InputError, match=r"^`cores`"):
        c7xsim.whatif("resnet18", {"bits": [8, 16]}, cores=3)
    assert command("whatif", "resnet18", "--vary", "bits=8,16", "--cores", "3").stderr.startswith("Error: --cores")
    assert c7xsim.whatif("resnet18", {"cores": [1, 3]}).points[1].error.startswith("--cores")


def test_every_public_name_is_the_class_or_function_of_that_name():
    found = {name: getattr(c7xsim, name).__name__ for name in c7xsim.__all__}
    assert found == {name: name for name in c7xsim.__all__} | {"check": "simulate"}
    assert set(found) <= set(dir(c7xsim))
