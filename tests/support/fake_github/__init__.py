"""A stateful GitHub that speaks HTTP from a thread of its own, so any test or process can use it.

    repository = github.add_repository("acme/terraform-provider-cloud", labels=["bug"], roles={"mona": "triage"})
    issue = repository.open_issue("Crash", body, author="reporter")  # add_old_issue: in the past, with no webhook
    issue.comment("/triage", author="mona").edit("/triage off", by="mona")
    issue.label("bug", by="mona"); issue.close(); issue.lock(); issue.transfer(other); issue.delete()
    issue.set_type("Bug"); issue.assign("mona"); issue.set_milestone("v1.3.0"); repository.release("v1.3.0")
    issue.labels, issue.comments, issue.bot_comments, issue.state    # what a maintainer would see

    github.variables()                   # environment variables for a bot, as an App or with `app=False`
    github.environment(dry_run=True)     # the same as an Environment
    github.environment(app=False, github_token=github.workflow_token)   # as github-actions[bot]
    await github.hooks.deliver(url)      # sends the signed webhooks in `github.hooks.outbox`
    github.requests, github.writes       # the request log
    github.faults.add("error_after", "POST", "/comments")   # or `times=None, chance=0.1`
    issue.failure = "error"              # GraphQL cannot give it; or "comments", "timeout"; None mends it
    github.advance(3600)                 # expires tokens and resets rate limits

A new endpoint is a function under `@route` in any module of `endpoints/`.
"""

from tests.support.fake_github.github import FakeGitHub

__all__ = ["FakeGitHub"]
