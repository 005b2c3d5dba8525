"""The example provider on the fake GitHub, and a bot that looks at its issues when told to, with no server."""

from contextlib import asynccontextmanager, closing

from bot.demo.example import REPOSITORY, build_provider, example_issues
from bot.github.client import GitHub
from bot.intake.backlog.sync import sync_repository
from bot.reconcile.reconciler import Reconciler
from bot.store.actions import load_entries
from bot.store.issues import issue_numbers, load_cases, load_triages
from bot.store.repositories import ensure_repository, get_repository, note_push
from bot.triage.workspace import Workspace

FIXED, SAME_CRASH, PRESENT, PLAIN_BUG = example_issues()[:4]
FIXED_LABELS = {"bug", "crash", "service/compute", "v/1.x", "panic/compute.resourceServerRead"}
FIREWALL = "internal/services/network/firewall_resource.go"


async def always_ours():
    pass


def guard_ports(provider):
    """The firewall's source with the fix for the crash of PRESENT."""
    append = "\t\tports = append(ports, port.(string))\n"
    guarded = f"\t\tif port == nil {{\n\t\t\tcontinue\n\t\t}}\n{append}"
    return (provider.directory / FIREWALL).read_text().replace(append, guarded)


class Bot:
    def __init__(self, workspace, client, remote, provider):
        self.workspace = workspace
        self.client = client
        self.remote = remote  # the repository on the fake GitHub
        self.provider = provider  # the builder of its git history
        self.reconciler = Reconciler(workspace, client)
        self.id = self.write(ensure_repository, remote.name, remote.id, remote.installation_id).id

    @property
    def repository(self):
        return self.read(get_repository, self.id)

    @property
    def pipeline(self):
        return self.workspace.pipeline(self.repository)

    @property
    def numbers(self):
        return self.read(issue_numbers, self.id)

    def read(self, function, *arguments):
        with self.workspace.database.reading() as connection:
            return function(connection, *arguments)

    def write(self, function, *arguments, **named):
        with self.workspace.database.writing() as connection:
            return function(connection, *arguments, **named)

    def stored(self, issue):
        return self.read(load_cases, self.id, [issue.number])[issue.number].issue

    def triage(self, issue):
        return self.read(load_triages, self.id, [issue.number])[issue.number]

    def log(self, issue):
        return [(type(it.action).__name__, it.state) for it in self.read(load_entries, self.id, issue.number)]

    async def sync(self, **options):
        return await sync_repository(self.workspace, self.client, self.repository, **options)

    async def look(self, issue, still_ours=always_ours, **options):
        return await self.reconciler.reconcile(self.repository, issue.number, still_ours=still_ours, **options)

    async def opened(self, report, **details):
        issue = self.remote.open_issue(report.title, report.body, **details)
        await self.look(issue, prompted=True)
        return issue

    def push(self, message, files, tag=None):
        self.provider.commit(message, files, tag)
        self.write(note_push, self.id)

    def fix_present_crash(self):
        self.push("nimbus_firewall: skip empty ports (#70)", {FIREWALL: guard_ports(self.provider)})


@asynccontextmanager
async def example_bot(github, pool, directory, app=True, **environment):
    """A second one on the same directory is another replica, or the same one restarted."""
    remote = github.repository(REPOSITORY)
    provider = None if remote else build_provider(directory / "git" / REPOSITORY)
    remote = remote or github.add_repository(REPOSITORY, labels=["bug", "v/1.x", "waiting-response"])
    settings = github.environment(app, git_url=str(directory / "git"), **environment)
    with closing(Workspace(settings, pool)) as workspace:
        async with GitHub(settings, workspace.database) as client:
            yield Bot(workspace, client, remote, provider)
