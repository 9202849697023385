"""The public names, parameters, flags and routes, a line each.

To record additions: python -m tests.upgrades.surface
"""

import dataclasses
import inspect
from importlib import import_module
from pathlib import Path

import typer

SNAPSHOT = Path(__file__).with_name("surface.txt")
MODULES = ["", ".signals", ".testing", ".server", ".contrib.otel", ".contrib.django"]


def surface():
    import django.conf

    if not django.conf.settings.configured:
        django.conf.settings.configure()
    from leveret.cli.main import app
    from leveret.core.options import OptionArguments

    lines = {f"option {name}" for name in OptionArguments.__annotations__}
    for module in (import_module(f"leveret{name}") for name in MODULES):
        for name in getattr(module, "__all__", None) or _own_names(module):
            lines.update(_object(f"{module.__name__}.{name}", getattr(module, name)))
    return lines | set(_command("leveret", typer.main.get_command(app))) | set(_routes())


def recorded():
    return set(SNAPSHOT.read_text().splitlines())


def _own_names(module):
    return [
        name
        for name, value in vars(module).items()
        if not name.startswith("_")
        and (name.isupper() or getattr(value, "__module__", "") == module.__name__)
    ]


def _object(name, value):
    yield name
    if inspect.isfunction(value):
        yield from _parameters(name, value)
    elif inspect.isclass(value):
        if dataclasses.is_dataclass(value):
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(value))
        for owner in value.__mro__:
            if owner.__module__.startswith("leveret"):
                yield from _members(name, owner)


def _members(name, owner):
    for member, value in vars(owner).items():
        if not member.startswith("_") or (member.endswith("__") and inspect.isfunction(value)):
            yield f"{name}.{member}"
            if inspect.isfunction(value) and not member.startswith("_"):
                yield from _parameters(f"{name}.{member}", value)
    if name.endswith(("Queue", "RetryTask", "CancelExecution")) and "__init__" in vars(owner):
        yield from _parameters(name, owner.__init__)


def _parameters(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is parameter.KEYWORD_ONLY:
            yield f"{name}({parameter.name}=)"
        elif parameter.kind is parameter.POSITIONAL_OR_KEYWORD and parameter.name != "self":
            yield f"{name}({parameter.name} at {position})"


def _command(name, command):
    yield name
    for parameter in command.params:
        yield from (f"{name} {flag}" for flag in parameter.opts + parameter.secondary_opts)
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {word}", subcommand)


def _routes():
    from leveret.server import create_app

    schema = create_app().openapi()
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            yield (route := f"{method.upper()} {path}")
            yield from (f"{route} {each['name']}" for each in operation.get("parameters", ()))


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(recorded() | surface())))
