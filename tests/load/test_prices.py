"""Price lists, from the file to what the nodes cost."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from kuberoom import Cluster, InputError, list_nodes
from kuberoom.formats.prices import parse_prices
from tests.load.priced_nodes import SPOT, cost, node
from tests.support.objects import GI

LISTS = Path(__file__).parent / "price_lists"
HEADER = "type,cpu,memory_mib,price_hour,spot_price_hour,region\n"


def saved(folder, text, name="prices.csv"):
    (folder / name).write_text(text)
    return folder / name


def test_each_node_has_the_price_of_its_region_and_capacity_type(tmp_path):
    prices = saved(tmp_path, HEADER + "m,4,16384,0.2,0.05,east\nm,4,16384,0.3,,west\n")
    nodes = [node("m", "east"), node("m", "east", SPOT), node("m", "west")]
    found = cost([*nodes, node("m", "west", SPOT), node("m", "north")], prices)

    assert list(found.nodes.values()) == [0.2, 0.05, 0.3, None, None]
    assert (found.price_month, found.unpriced) == (401.5, ("node-4", "node-5"))


def test_no_known_price_is_not_zero(tmp_path):
    prices = saved(tmp_path, HEADER + "m,4,16384,0.2,,\n")
    report = list_nodes(Cluster(nodes=[node("other")]), prices=prices)

    assert report.cost.price_hour is None
    assert "no-price" in {finding.code for finding in report.findings}


def test_the_discount_is_on_lists_and_rates_price_the_rest(tmp_path):
    saved(tmp_path, HEADER + "m,4,16384,0.2,,\n")
    text = "[prices]\nlists = ['prices.csv']\ndiscount = 25\ncore_hour = 0.01\ngib_hour = 0.005\n"
    nodes = [node("m"), node("own"), node("own", more=",nvidia.com/gpu=1")]

    assert list(cost(nodes, config=saved(tmp_path, text, "k.toml")).nodes.values()) == [
        0.15,
        0.12,
        None,
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,4,16384,cheap,,", "is not a number"),
        ("b,4,16384,-1,,", "is negative"),
        ("b,4,16384,0,,", "is zero"),
        ("a,4,16384,0.3,,", "listed twice"),
        ("b,4", "cut short"),
    ],
)
def test_a_damaged_list_names_its_row(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"prices.csv:3: .*{cause}"):
        cost([node("a")], saved(tmp_path, f"{HEADER}a,4,16384,0.2,,\n{row}\n"))


AWS, AWS_SPOT = "aws-on-demand.json", "aws-spot.json"


@pytest.mark.parametrize(
    ("files", "size", "price"),
    [
        ([AWS], node("m7i.xlarge", "us-east-1"), 0.21),
        ([AWS], node("m7i.xlarge", "us-east-1", SPOT), None),
        ([AWS_SPOT, AWS], node("m7i.xlarge", "eu-west-1", SPOT), 0.09),
        ([AWS, AWS_SPOT], node("m7i.xlarge", "us-east-1", SPOT), 0.07),
        ([AWS, AWS_SPOT], node("m7i.xlarge", "us-east-1"), 0.21),
        ([AWS, AWS_SPOT], node("t3.nano", "us-east-1", SPOT), None),
        (["gcp.yml"], node("n2-standard-4", "us-central1"), 0.19),
        (["gcp.yml"], node("n2-standard-4", "europe-west4", SPOT), 0.06),
        (["gcp.yml"], node("e2-small", "europe-west4"), None),
        (["azure.json"], node("standard_d4s_v5", "westeurope"), 0.23),
        (["azure.json"], node("Standard_D4s_v5", "westeurope", SPOT), 0.05),
        (["azure.json"], node("Standard_D8s_v5", "westeurope"), None),
    ],
)
def test_the_clouds_files_give_the_current_hourly_price_for_linux(files, size, price):
    assert cost([size], [LISTS / name for name in files]).price_hour == price


@pytest.mark.parametrize(
    ("file", "name", "size"),
    [
        (AWS, "t3.nano", (2000, GI // 2, None)),
        (AWS, "x2idn.32xlarge", (128_000, 2048 * GI, None)),
        ("gcp.yml", "e2-small", (500, 2 * GI, 0)),
        ("gcp.yml", "g2-standard-4", (4000, 16 * GI, 1)),
    ],
)
def test_they_give_the_sizes_too(file, name, size):
    types, _ = parse_prices((LISTS / file).read_text(), file)

    assert [(t.cpu, t.memory, t.gpus) for t in types if t.name == name] == [size]


def test_an_address_is_read_page_by_page_on_its_own_host():
    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            spot = self.path == "/2"
            item = {
                "armSkuName": "D4",
                "armRegionName": "east",
                "skuName": "D4 Spot" if spot else "D4",
                "productName": "Virtual Machines D Series",
                "type": "Consumption",
                "retailPrice": 0.04 if spot else 0.2,
            }
            other_name = address.replace("127.0.0.1", "localhost")
            link = {"/1": f"{address}/2", "/away": f"{other_name}/2"}.get(self.path)
            self.send_response(200)
            self.end_headers()
            body = json.dumps({"Items": [item], "NextPageLink": link})
            self.wfile.write(gzip.compress(body.encode()))

    with HTTPServer(("127.0.0.1", 0), Pages) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            assert cost([node("D4"), node("D4", more=SPOT)], f"{address}/1").price_hour == 0.24
            with pytest.raises(InputError, match="next page is elsewhere"):
                cost([node("D4")], f"{address}/away")
        finally:
            server.shutdown()


@pytest.fixture
def empty_list():
    """The address of a server whose every reply is a list with no prices, and what it was asked."""
    asked = []

    class Empty(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["Proxy-Authorization"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"Items": []}')

    with HTTPServer(("127.0.0.1", 0), Empty) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_an_error_does_not_show_the_password_of_an_address(empty_list):
    host, _ = empty_list
    with pytest.raises(InputError) as raised:
        cost([node("D4")], f"http://me:secret@{host}/list?sig=1")
    assert str(raised.value) == f"http://{host}/list: it has no hourly Linux price"


def test_a_proxy_gets_its_login(empty_list, monkeypatch):
    host, asked = empty_list
    monkeypatch.setenv("HTTP_PROXY", f"me:pw@{host}")
    monkeypatch.setenv("NO_PROXY", "other.invalid")
    with pytest.raises(InputError, match="no hourly Linux price"):
        cost([node("D4")], "http://prices.invalid/list")
    assert asked == [("http://prices.invalid/list", "Basic bWU6cHc=")]
