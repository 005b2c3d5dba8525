"""The example provider's history, and the issues filed against it."""

from pathlib import Path

from msgspec.structs import replace

from bot.history.builder import HistoryBuilder
from bot.intake.issue_files import read_issues
from rules.issue import Issue

REPOSITORY = "example/terraform-provider-nimbus"

_HERE = Path(__file__).parent
_SERVER = "internal/services/compute/server_resource.go"
_SET_NAME = '\td.Set("name", server.Name)\n'
_SET_DISK = '\td.Set("boot_disk_gb", server.BootDisk.SizeGB)\n'
_NAME_ARGUMENT = '\t\t\t"name":         {Type: schema.TypeString, Required: true},\n'
_ZONE_ARGUMENT = '\t\t\t"zone":         {Type: schema.TypeString, Optional: true},\n'


def build_provider(directory: Path) -> HistoryBuilder:
    """Three releases: the second moves a crashing line down, and the third guards it."""
    builder = HistoryBuilder(directory)
    root = _HERE / "first_release"
    files = {  # kept as `github/`, since packaging tools leave hidden folders out
        path.relative_to(root).as_posix().replace("github/", ".github/"): path.read_text(encoding="utf-8")
        for path in sorted(root.rglob("*"))
        if path.is_file()
    }
    builder.commit("Add servers, firewalls and buckets", files, tag="v1.0.0")
    server = files[_SERVER].replace(_NAME_ARGUMENT, _NAME_ARGUMENT + _ZONE_ARGUMENT)
    server = server.replace(_SET_NAME, _SET_NAME + '\td.Set("zone", server.Zone)\n')
    builder.commit("nimbus_server: support zone (#41)", {_SERVER: server}, tag="v1.1.0")
    server = server.replace(_SET_DISK, f"\tif server.BootDisk != nil {{\n\t{_SET_DISK}\t}}\n")
    builder.commit("nimbus_server: read servers that boot from the network (#57)", {_SERVER: server}, tag="v1.2.0")
    return builder


def example_issues() -> list[Issue]:
    issues = read_issues(map(str, sorted((_HERE / "issues").glob("*.md"))))
    return [replace(issue, number=number, author="reporter") for number, issue in enumerate(issues, 1)]
