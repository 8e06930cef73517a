"""How the scheduler overlaps a device's work with the searches'."""

from textattack_a2t.engine.scheduler import Job, Later, Scheduler, ask


def test_searches_move_on_while_a_device_works():
    events = []

    def service(name):
        def start(items):
            events.append(f"start {name}")
            return Later(lambda: events.append(f"wait {name}") or [item + 1 for item in items])

        return start

    def search(first, second, value):
        [value] = yield from ask(first, [value])
        return (yield from ask(second, [value]))[0]

    a, b = service("a"), service("b")
    jobs = [Job(search(*pair, 10 * n), 1) for n, pair in enumerate([(a, b), (b, a), (a, b)])]
    assert list(Scheduler(jobs, capacity=9)) == [2, 12, 22]
    assert events[:4] == ["start a", "start b", "wait a", "start b"]


def test_requests_share_a_call_and_results_keep_their_order():
    calls = []

    def doubled(items):
        calls.append(items)
        return [2 * item for item in items]

    def search(value, rounds):
        for _ in range(rounds):
            [value] = yield from ask(doubled, [value])
        return value

    jobs = [Job(search(1, 3), 1), Job(search(10, 1), 1), Job(search(100, 1), 1)]
    assert list(Scheduler(jobs, capacity=2)) == [8, 20, 200]
    assert calls == [[1, 10], [2, 100], [4]]
