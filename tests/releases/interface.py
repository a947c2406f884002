"""Describes the public interface of the recordgate that is imported, and compares descriptions.

A description maps each name to the facts that a caller may rely on. In a name, `f(x)` is a
parameter of `f`.
"""

import importlib
import inspect

import typer
from google.protobuf import descriptor_pb2, message

from recordgate.arguments.options import CandidateOptions, CheckOptions
from recordgate.cli.app import app_for
from recordgate.protos import contract_pb2
from recordgate.report import values
from recordgate.report.codes import CODES

REQUIRED = "required"


def _parameters(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, parameter in enumerate(parameters):
        if parameter.kind == parameter.VAR_KEYWORD:  # `**flags` stands for the reading options.
            groups = [CheckOptions, *[CandidateOptions] * (name == "recordgate.diff")]
            for option in (option for group in groups for option in group.__annotations__):
                yield f"{name}({option})", ["keyword", "optional"]
            continue
        facts = [] if parameter.kind == parameter.KEYWORD_ONLY else [f"position {position}"]
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            facts.append("keyword")
        required = parameter.default is parameter.empty and "keyword" in facts
        yield f"{name}({parameter.name})", [*facts, REQUIRED if required else "optional"]


def _message(name, descriptor):
    stored = descriptor_pb2.DescriptorProto()
    descriptor.CopyToProto(stored)
    for field in stored.field:
        if field.number >= 100:  # A contract's text never names these.
            continue
        facts = [
            f"number {field.number}",
            field.Type.Name(field.type),
            field.Label.Name(field.label),
        ]
        enum = descriptor.fields_by_name[field.name].enum_type
        yield (
            f"{name}.{field.name}",
            facts + [value.name for value in enum.values] if enum else facts,
        )
        if inner := descriptor.fields_by_name[field.name].message_type:
            yield from _message(f"{name}.{field.name}", inner)


def _members(name, cls):
    """What our own classes define, and not what they inherit from Beam or TFX."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("recordgate")]
    members = {member for base in ours for member in vars(base)}
    members |= set(getattr(cls, "__dataclass_fields__", ()))
    if cls.__name__ == "Contract":  # Its docstring makes only these public.
        members &= {"name", "keys"}
    if "__init__" in members:
        yield from _parameters(name, cls.__init__)
    # Only Beam calls `expand`, and only TFX reads the names in capitals.
    public = {m for m in members if m[0] != "_" and m != "expand" and not m.isupper()}
    for member in public | members & {"__bool__", "_repr_html_"}:
        value = getattr(cls, member, None)
        yield f"{name}.{member}", ["function" if inspect.isfunction(value) else "attribute"]
        if inspect.isfunction(value):
            yield from _parameters(f"{name}.{member}", value)
    if spec := getattr(cls, "SPEC_CLASS", None):
        yield f"{name}.outputs", sorted(spec.OUTPUTS)


def _object(name, value):
    if not inspect.isclass(value):
        yield name, ["function"]
        yield from _parameters(name, value)
    elif issubclass(value, message.Message):
        yield name, ["message"]
        yield from _message(name, value.DESCRIPTOR)
    else:
        known = {"RecordgateError", "Exception", "PTransform", "BaseComponent", "BaseBeamComponent"}
        yield name, ["class", *sorted(known & {base.__name__ for base in value.__mro__[1:]})]
        yield from _members(name, value)


def _module(name):
    module = importlib.import_module(name)
    for exported in module.__all__:
        yield from _object(f"{name}.{exported}", getattr(module, exported))


def _command(name, command):
    yield name, command.context_settings.get("help_option_names", [])
    position = 0
    for parameter in command.params:
        facts = [REQUIRED if parameter.required else "optional"]
        facts += [f"choice {choice}" for choice in getattr(parameter.type, "choices", ())]
        if parameter.param_type_name == "argument":
            yield f"{name}(argument {position})", facts
            position += 1
            continue
        facts += ["switch" if parameter.is_flag else "value"] + ["repeated"] * parameter.multiple
        for flag in [*parameter.opts, *parameter.secondary_opts]:
            yield f"{name}({flag})", facts
    for word, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {word}", inner)


def _report_parts():
    """Classes that are not exported, but that a Finding holds."""
    for cls in values.Sample, values.Change:
        yield from (entry for entry in _members(cls.__name__, cls) if "(" not in entry[0])


MODULES = [
    *("recordgate", "recordgate.safetynet", "recordgate.beam", "recordgate.components"),
    *("recordgate.recordio", "recordgate.video", "recordgate.tf"),
]
PARTS = {
    **{name: lambda name=name: _module(name) for name in MODULES},
    "report": _report_parts,
    "commands": lambda: _command("recordgate", typer.main.get_command(app_for(None))),
    "codes": lambda: ((name, [code.severity]) for name, code in CODES.items()),
    "contract": lambda: _message("Contract", contract_pb2.Contract.DESCRIPTOR),
}


def describe(part):
    return dict(sorted(PARTS[part]()))


def breaks(released, today):
    """What a program written for `released` could trip over."""
    found = [f"{name} is gone" for name in released if name not in today]
    for name, facts in today.items():
        before = released.get(name, [])
        found += [f"{name} is not: {fact}" for fact in before if fact not in [*facts, REQUIRED]]
        if REQUIRED in facts and name not in released and name.partition("(")[0] in released:
            found.append(f"{name} is new, and required")
    return found
