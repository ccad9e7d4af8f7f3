"""Every kind of finding that this package defines. Operator rules and field reports carry their own ids."""

import pkgutil
from importlib import import_module

from c7xsim import findings
from c7xsim.findings.kind import Kind


def catalogue() -> list[Kind]:
    """By id. A kind joins by being defined in any module of this package."""
    names = [module.name for module in pkgutil.iter_modules(findings.__path__)]
    modules = [import_module(f"{findings.__name__}.{name}") for name in names]
    kinds = {value for module in modules for value in vars(module).values() if isinstance(value, Kind)}
    return sorted(kinds, key=lambda kind: kind.id)
