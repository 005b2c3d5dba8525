"""A small made-up provider, and reports about it."""

from datetime import UTC, datetime

from rules.issue import Case, Comment, Corrections, Issue
from rules.provider.provider import Provider, Resource, Template, TemplateField
from rules.reading.reader import read_report
from rules.releases import Release, Releases

MODULE = "github.com/example/terraform-provider-acme"
SITE = ("disk.flattenDisk", "internal/services/disk/disk_resource.go", 1443)
MESSAGE = "runtime error: invalid memory address or nil pointer dereference"
FRAMES = f"""\
{MODULE}/internal/services/disk.flattenDisk({{0xc0004c6540, 0x1, 0x1}}, 0x0?)
\t/opt/agent/work/5d79/src/{MODULE}/internal/services/disk/disk_resource.go:1443 +0xf18
{MODULE}/internal/services/disk.(*DiskResource).Read.func1(...)
\t/opt/agent/work/5d79/src/{MODULE}/internal/services/disk/disk_resource.go:797
github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema.(*Resource).read(0xc000a1, {{0x7d5c488, 0x12cc8378}})
\tgithub.com/hashicorp/terraform-plugin-sdk/v2@v2.18.0/helper/schema/resource.go:828 +0x164
created by google.golang.org/grpc.(*Server).serveStreams.func2 in goroutine 31
\tgoogle.golang.org/grpc@v1.47.0/server.go:1040 +0x12f
"""
PANIC = f"""\
panic: {MESSAGE}
[signal SIGSEGV: segmentation violation code=0x1 addr=0x28 pc=0x4a0f02d]

goroutine 726 [running]:
{FRAMES}"""
TRACE = f"""\
Stack trace from the terraform-provider-acme_v3.20.0_x5 plugin:

{PANIC}
Error: The terraform-provider-acme_v3.20.0_x5 plugin crashed!
"""

EXAMPLES = "List them, for example:\n- acme_disk\n- acme_dns_zone"
_VERSIONS = "1.3.0 2.9.0 3.0.0 3.0.1-rc9 3.0.1-rc10 3.0.2-rc01 3.18.0 3.19.0 3.20.0 3.21.0 4.0.1"
_RESOURCES = "disk disk_snapshot key_vault key_vault_secret mssql_server mysql_database resource_group dns_zone"
ACME = Provider(
    repository="example/terraform-provider-acme",
    name="acme",
    prefix="acme_",
    releases=Releases(Release(each, f"v{each}", each, datetime(2024, 1, 1, tzinfo=UTC)) for each in _VERSIONS.split()),
    resources={f"acme_{name}": Resource(name=f"acme_{name}", package=name) for name in _RESOURCES.split()},
    data_sources={name: Resource(name=name, package="data") for name in ("acme_disk", "acme_client_config")},
    templates=(
        Template(
            name="Bug Report",
            fields=(
                TemplateField(heading="Terraform Version", placeholder="1.0.0"),
                TemplateField(heading="Acme Provider Version", placeholder="3.0.0"),
                TemplateField(heading="Affected Resource(s)/Data Source(s)", placeholder="acme_XXXXX"),
                TemplateField(heading="Actual Behaviour"),
            ),
            boilerplate=("Thank you for taking the time to report a bug.",),
        ),
    ),
    former_templates=(
        Template(name="Issue", fields=(TemplateField(heading="Affected Resource(s)", placeholder=EXAMPLES),)),
    ),
)
SOURCELESS = Provider(repository="example/terraform-provider-acme", name="acme", prefix="acme_")


def form(terraform="", provider="", resources="", configuration="", output="", actual=""):
    answers = {
        "Terraform Version": terraform,
        "Acme Provider Version": provider,
        "Affected Resource(s)/Data Source(s)": resources,
        "Terraform Configuration Files": configuration and f"```hcl\n{configuration}\n```",
        "Debug Output/Panic Output": output and f"```shell\n{output}\n```",
        "Actual Behaviour": actual,
    }
    return "".join(f"### {heading}\n\n{answer or '_No response_'}\n\n" for heading, answer in answers.items())


def read(body, title="Something is off", *, provider=ACME, comments=(), logs=(), number=1, **corrections):
    said = tuple(Comment(author=author, body=text, by_bot=author.endswith("[bot]")) for author, text in comments)
    issue = Issue(number=number, title=title, body=body, author="reporter", comments=said)
    return read_report(Case(issue, tuple(logs), Corrections(**corrections)), provider)


def site_of(crash):
    return crash and crash.site and (crash.site.function, crash.site.file, crash.site.line)
