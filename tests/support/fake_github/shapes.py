"""The JSON of the REST API and of webhooks."""

import time
import zlib

_USER_LINKS = "avatar followers following gists starred subscriptions organizations repos events received_events"
_REPOSITORY_LINKS = """archive assignees blobs branches collaborators comments commits compare contents contributors
    deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
    languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams
    trees git ssh clone svn"""
_REPOSITORY_COUNTS = "forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count"
_FOUNDED = "2019-01-01T00:00:00Z"


def moment(seconds):
    return None if seconds is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def user(github, login):
    if login is None:
        return None
    url = f"{github.api_url}/users/{login}"
    return {
        "login": login,
        "id": zlib.crc32(login.encode()),
        "node_id": f"U_{login}",
        "type": "Bot" if login.endswith("[bot]") else "User",
        "site_admin": False,
        "gravatar_id": "",
        "url": url,
        "html_url": f"{github.web_url}/{login}",
        **_links(url, _USER_LINKS),
    }


def repository(it):
    url = f"{it.github.api_url}/repos/{it.name}"
    return {
        "id": it.id,
        "node_id": f"R_{it.id}",
        "name": it.name.partition("/")[2],
        "full_name": it.name,
        "owner": user(it.github, it.owner),
        "private": it.private,
        "archived": it.archived,
        "default_branch": "main",
        "url": url,
        "html_url": f"{it.github.web_url}/{it.name}",
        "has_issues": True,
        **dict.fromkeys(("fork", "disabled", "has_downloads", "has_projects", "has_wiki", "has_pages"), False),
        **dict.fromkeys(("description", "homepage", "language", "license", "mirror_url")),
        **dict.fromkeys(("created_at", "updated_at", "pushed_at"), _FOUNDED),
        **dict.fromkeys(_REPOSITORY_COUNTS.split(), 0),
        **_links(url, _REPOSITORY_LINKS),
    }


def label(owner, it):
    return {
        "id": it.id,
        "node_id": f"LA_{it.id}",
        "url": f"{owner.github.api_url}/repos/{owner.name}/labels/{it.id}",
        "name": it.name,
        "color": it.color,
        "description": it.description,
        "default": False,
        "archived_at": moment(it.archived_at),
        "archived_by": None,
    }


def issue_url(it):
    return f"{it.github.api_url}/repos/{it.repository.name}/issues/{it.number}"


def issue(it):
    url = issue_url(it)
    others = dict.fromkeys(("-1", "laugh", "confused", "heart", "hooray", "eyes", "rocket"), 0)
    pull = {"pull_request": dict.fromkeys(("url", "html_url", "diff_url", "patch_url"), url)}
    pull["pull_request"]["merged_at"] = moment(it.merged_at)
    return {
        "id": it.id,
        "node_id": f"I_{it.id}",
        "number": it.number,
        "title": it.title,
        "body": it.body or None,
        "user": user(it.github, it.author),
        "author_association": "NONE",
        "state": it.state,
        "state_reason": it.state_reason,
        "locked": it.locked,
        "labels": [label(it.repository, each) for each in it.applied],
        "comments": len(it.comments),
        "reactions": {"url": f"{url}/reactions", "total_count": it.thumbs_up, "+1": it.thumbs_up, **others},
        "assignee": user(it.github, next(iter(it.assignees), None)),
        "assignees": [user(it.github, login) for login in it.assignees],
        "milestone": it.milestone and milestone(it, it.milestone),
        "type": it.type and issue_type(it.type),
        "created_at": moment(it.created_at),
        "updated_at": moment(it.updated_at),
        "closed_at": moment(it.closed_at),
        "url": url,
        "html_url": f"{it.github.web_url}/{it.repository.name}/issues/{it.number}",
        "repository_url": f"{it.github.api_url}/repos/{it.repository.name}",
        **_links(url, "labels comments events"),
        **(pull if it.pull_request else {}),
    }


def issue_type(name):
    return {"id": zlib.crc32(name.encode()), "node_id": f"IT_{name}", "name": name, "description": None}


def milestone(issue, title):
    number = zlib.crc32(title.encode()) % 1000
    url = f"{issue.github.api_url}/repos/{issue.repository.name}/milestones/{number}"
    return {
        "id": number,
        "node_id": f"MI_{number}",
        "number": number,
        "title": title,
        "state": "open",
        "url": url,
        **dict.fromkeys(("description", "creator", "closed_at", "due_on")),
        **dict.fromkeys(("open_issues", "closed_issues"), 0),
        **dict.fromkeys(("created_at", "updated_at"), _FOUNDED),
        **_links(url, "html labels"),
    }


def comment(it):
    name = it.issue.repository.name
    return {
        "id": it.id,
        "node_id": f"IC_{it.id}",
        "body": it.body,
        "user": user(it.github, it.author),
        "author_association": "NONE",
        "created_at": moment(it.created_at),
        "updated_at": moment(it.edited_at or it.created_at),
        "url": f"{it.github.api_url}/repos/{name}/issues/comments/{it.id}",
        "html_url": f"{it.github.web_url}/{name}/issues/{it.issue.number}#issuecomment-{it.id}",
        "issue_url": issue_url(it.issue),
    }


def app(github):
    return {
        "id": int(github.app_id),
        "node_id": f"A_{github.app_id}",
        "slug": github.app_slug,
        "name": github.app_slug,
        "description": None,
        "owner": user(github, "app-owner"),
        "external_url": github.web_url,
        "html_url": f"{github.web_url}/apps/{github.app_slug}",
        "permissions": github.permissions,
        "events": github.events,
        "created_at": _FOUNDED,
        "updated_at": _FOUNDED,
    }


def installation(github, owner):
    url = f"{github.api_url}/app/installations/{github.installations[owner]}"
    return {
        "id": github.installations[owner],
        "account": user(github, owner),
        "app_id": int(github.app_id),
        "app_slug": github.app_slug,
        "target_id": user(github, owner)["id"],
        "target_type": "Organization",
        "repository_selection": "selected",
        "permissions": github.permissions,
        "events": github.events,
        "created_at": _FOUNDED,
        "updated_at": _FOUNDED,
        "suspended_at": _FOUNDED if github.installations[owner] in github.suspended else None,
        **dict.fromkeys(("single_file_name", "suspended_by")),
        **_links(url, "access_tokens repositories html"),
    }


def _links(url, names):
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}
