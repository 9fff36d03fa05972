"""Money in a review. A node of 4 cores and 32 GiB costs 146 a month, half of it for each."""

import random
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from tests.analysis.cost.scenes import (
    PARTS,
    assert_adds_up,
    price_list,  # noqa: F401
    random_cluster,
    shop,
)
from tests.review.history import PRICES
from tests.review.scenes import contents, report_in, review, running, steady_use
from tests.support.command import kuberoom


def test_use_divides_what_is_requested():
    review(shop(), *PRICES, *steady_use(web=(500, 8192)))
    split = report_in("out")["cost"]["split"]

    # Each of web's pods uses half of its core and all of its memory, which cost 18.25 each.
    assert [split[part] for part in PARTS] == [54.75, 18.25, 36.5, 182.5]
    for name in ("report.md", "report.html"):
        assert "The nodes cost 292.00 a month" in Path("out", name).read_text()


@pytest.mark.parametrize("seed", range(4))
def test_the_parts_add_up_with_usage(seed):
    chance, (objects, names, price_hour) = random.Random(seed), random_cluster(seed)
    used = {name: (chance.randint(1, 4000), chance.randint(1, 9000)) for name in names[::2]}

    assert_adds_up(review(objects, *PRICES, *steady_use(**used)).json["cost"], price_hour)


def test_it_replays_without_the_list_and_keeps_no_signature():
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=".")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/prices.csv?signature=hush"
        try:
            review(shop(), settings=f'[prices]\nlists = ["{address}"]\ndiscount = 50')
        finally:
            server.shutdown()
    again = kuberoom("review", "--cluster", "out/evidence", "--output-dir", "again", "-o", "json")

    assert again.json["cost"]["priceMonth"] == 146
    assert contents("again") == contents("out")
    assert not any(b"hush" in content for content in contents("out").values())


def test_a_replay_takes_another_discount_or_list():
    review(shop(), *PRICES)
    Path("less.toml").write_text("[prices]\ndiscount = 25\n")
    Path("prices.csv").write_text("type,cpu,memory_mib,price_hour\nm,4,32768,1\n")

    def replayed(*flags):
        kuberoom("review", "--cluster", "out", "--output-dir", "again", *flags)
        return report_in("again")["cost"]["priceMonth"]

    assert (replayed(), replayed("--config", "less.toml"), replayed(*PRICES)) == (292, 219, 1460)


def test_an_owners_name_stays_text():
    owned = {"metadata": {"annotations": {"team": "<i>x</i>"}}}
    review([*shop(), *running("odd", "1", "1Gi", ["b"], **owned)], *PRICES)
    section = Path("out/report.html").read_text().partition('id="cost-by-owner"')[2]

    assert "&lt;i&gt;x&lt;/i&gt;" in section.partition("</section>")[0]
