"""Small Go sources, and the trace that a line of one would give."""

from textwrap import dedent

from rules.fixes.crashes.evidence import crash_evidence
from rules.fixes.crashes.locate import locate
from rules.fixes.verdict import Question
from rules.issue import Issue
from rules.provider.provider import Provider
from rules.reading.report import Crash, Fact, Frame, Report
from rules.source.declarations import GoFile
from rules.source.source import Source

FILE = "internal/services/garden/shed_resource.go"
NIL = ("nil_dereference", "runtime error: invalid memory address or nil pointer dereference")
NIL_STRING = ("type_assertion", "interface conversion: interface {} is nil, not string")
NIL_BLOCK = ("type_assertion", "interface conversion: interface {} is nil, not map[string]interface {}")
EMPTY = ("index", "runtime error: index out of range [0] with length 0")
NIL_MAP = ("nil_map", "assignment to entry in nil map")
SHARED_MAP = ("concurrent_map", "concurrent map writes")


def go(*declarations):
    return (
        "package garden\n\n" + "\n\n".join(dedent(each).strip().replace("    ", "\t") for each in declarations) + "\n"
    )


def function(body, name="shedRead", parameters="d *schema.ResourceData, meta interface{}"):
    """With enough around the body for the function to be recognised after an edit."""
    lines = [
        "client := meta.(*Client).Sheds",
        'log.Printf("reading a shed")',
        *dedent(body).strip().split("\n"),
        'log.Printf("done with the shed")',
        "return nil",
    ]
    return f"func {name}({parameters}) error {{\n" + "".join(f"    {line}\n" for line in lines) + "}"


def frame_at(source, needle, path=FILE):
    line = next(number for number, text in enumerate(source.split("\n"), 1) if needle in text)
    name = GoFile(path, source.encode()).at(line).name
    return Frame(function=f"garden.{name}", package="example.invalid/garden", file=path, line=line, owner="provider")


def library_frame(package, name, file="client.go", line=1):
    function = f"{package.rpartition('/')[2]}.{name}"
    return Frame(function=function, package=package, file=f"{package}@v1.0.0/{file}", line=line, owner="library")


def crash_of(panic, *frames):
    return Crash(kind=panic[0], message=panic[1], origin="provider", frames=frames, where="the test")


def evidence_for(crash, history, version="1.0.0"):
    source = Source(history)
    report = Report(crash=locate(crash, version, source), provider_version=version and Fact(version, "the test"))
    provider = Provider(repository="example/terraform-provider-garden", name="garden", prefix="garden_")
    return list(crash_evidence(Question(issue=Issue(title="Crash"), report=report), provider, source))
