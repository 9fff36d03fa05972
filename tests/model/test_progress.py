from kuberoom.model.progress import tracked


def reports(items):
    seen = []
    assert list(tracked(items, "x", lambda _, done, total: seen.append((done, total)))) == [*items]
    return seen


def test_few_items_are_each_reported_and_none_not_at_all():
    assert reports("ab") == [(0, 2), (1, 2), (2, 2)]
    assert reports("") == []


def test_many_items_are_reported_about_a_hundred_times():
    seen = reports(range(150_000))

    assert len(seen) == 101
    assert (seen[0], seen[-1]) == ((0, 150_000), (150_000, 150_000))
