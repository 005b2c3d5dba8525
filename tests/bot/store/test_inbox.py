from bot.store import inbox
from bot.store.inbox import Delivery


def deliveries(*guids):
    return [Delivery(guid, "issues", b"{}", received_at=at) for at, guid in enumerate(guids, 1)]


def due(connection):
    return [delivery.guid for delivery in inbox.lock_due_deliveries(connection, 10)]


def test_a_repeat_is_dropped_whether_or_not_the_first_is_finished(database):
    with database.writing() as connection:
        inbox.add_deliveries(connection, deliveries("b", "a", "a"))
        assert due(connection) == ["b", "a"]
        inbox.finish_deliveries(connection, ["b"])
        inbox.add_deliveries(connection, deliveries("b"))
        assert due(connection) == ["a"]


def test_a_delivery_set_aside_blocks_nothing_and_can_be_requeued(database):
    with database.writing() as connection:
        broken, _ = stored = deliveries("a", "b")
        inbox.add_deliveries(connection, stored)
        inbox.fail_delivery(connection, broken, "broken", None)
        assert due(connection) == ["b"]
        assert [each.error for each in inbox.deliveries_set_aside(connection)] == ["broken"]
        inbox.requeue_delivery(connection, "a")
        assert due(connection) == ["b", "a"]


def test_only_old_finished_deliveries_are_pruned(database):
    with database.writing() as connection:
        stored = deliveries("finished", "waiting", "set aside", "recent")
        inbox.add_deliveries(connection, stored)
        inbox.finish_deliveries(connection, ["finished", "recent"])
        inbox.fail_delivery(connection, stored[2], "broken", None)
        inbox.prune_deliveries(connection, received_before=3.5)
        assert inbox.received(connection, [each.guid for each in stored]) == {"waiting", "set aside", "recent"}
