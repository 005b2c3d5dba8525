"""Every example in @octokit/webhooks-examples goes through the webhook."""

import json

from bot.intake.events import EVENTS
from bot.intake.server.queue_status import queue_status
from bot.store.inbox import received


async def test_no_example_is_refused_or_leaves_work_stuck(world, node_modules, database_url):
    events = json.loads((node_modules / "@octokit/webhooks-examples/api.github.com/index.json").read_text())
    examples = [(event["name"], example) for event in events for example in event["examples"]]
    assert len(examples) > 300
    for _ in range(3):  # the examples are about the first few issues
        world.repository.add_old_issue("Spelling error in the README file")
    ours = {"id": world.repository.id, "full_name": world.repository.name}
    hooks = world.github.hooks

    async with world.serve(database_url=database_url):
        as_they_are = [hooks.sign(name, example) for name, example in examples]
        about_ours = [
            hooks.sign(name, example | {"repository": example["repository"] | ours})
            for name, example in examples
            if example.get("repository")
        ]
        assert set(await hooks.deliver(deliveries=as_they_are + about_ours)) == {202}
        await world.settle()
        assert world.read(queue_status).set_aside == []
        stored = world.read(received, [each.guid for each in as_they_are + about_ours])
    assert {each.event for each in as_they_are + about_ours if each.guid in stored} == EVENTS.keys() & dict(examples)
