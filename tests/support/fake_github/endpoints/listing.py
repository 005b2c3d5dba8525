"""Listing a repository's issues and pull requests over REST."""

from tests.support.fake_github import shapes
from tests.support.fake_github.routing import ANYONE, route


@route("GET", "/repos/{owner}/{repo}/issues", ANYONE)
def list_issues(call):
    state = call.url.query.get("state", "open")
    wanted = set(filter(None, call.url.query.get("labels", "").casefold().split(",")))
    issues = [
        issue
        for issue in reversed(call.repository().issues.values())
        if state in ("all", issue.state) and wanted <= {name.casefold() for name in issue.labels}
    ]
    return call.page(issues, shapes.issue)
