import socket
import time
from concurrent.futures import ThreadPoolExecutor

import mcp_types as types
import pytest
from nacl.exceptions import CryptoError
from sqlalchemy import create_engine, text

from browsergate.server.http.replica_encryption import LIFE_SECONDS, ReplicaCipher
from tests.product import Product
from tests.server.http.service import EVERYONE, Service, bearer, until, with_tokens
from tests.site import Response

FORM = '<h1>Order</h1><form method="post" action="/order"><input name="item" value="tea"><button>Send</button></form>'


@pytest.fixture(scope="module")
def database(postgres_server):
    return postgres_server.new_database()


@pytest.fixture(scope="module")
def replicas(tmp_path_factory, apart_from_the_user, database):
    folder = tmp_path_factory.mktemp("replicas")
    config = f'{EVERYONE}[store]\nurl = "{database}"\nsigning_key = "{folder}/signing.key"\n'
    starting = [Service(Product(folder / name, config)) for name in ("one", "two")]
    try:
        with starting[0] as one, starting[1] as two:
            yield one, two
    finally:
        starting[1].process.kill()


def test_a_token_works_and_is_revoked_on_every_replica(replicas):
    token = replicas[0].token("alice")
    assert [each.initialize(token).status_code for each in replicas] == [200, 200]
    with_tokens(replicas[1].product, lambda tokens: tokens.revoke(token))
    assert [each.initialize(token).status_code for each in replicas] == [401, 401]


async def test_a_saved_result_is_served_to_its_owner_by_a_replica_with_another_disk(replicas, serve):
    one, two = replicas
    token = one.token("saver")
    async with one.connect(token) as gate:
        saved = (await gate.call("scrape_webpage", url=serve({"/": "<h1>Kept</h1>"}).url, saveAs="page.md")).json()
    path = saved["url"][saved["url"].index("/files/") :]
    assert two.http.get(path, headers=bearer(token)).text == "# Kept\n"
    assert two.http.get(path, headers=bearer(one.token("saver", tenant="elsewhere"))).status_code == 404


async def test_a_session_is_driven_and_its_write_approved_through_another_replica(replicas, serve):
    one, two = replicas
    site, token = serve({"/": FORM, "/order": "<h1>Thanks</h1>"}), one.token("bob")

    async def approve(_context, _params):
        return types.ElicitResult(action="accept", content={"approve": True})

    async with one.connect(token) as gate:
        opened = await gate.call("browser_open", url=site.url)
    session = opened.meta["session"]
    click = [{"action": "click", "ref": opened.text.partition('"Send" [ref=')[2].partition("]")[0]}]
    async with two.connect(one.token("bob", tenant="elsewhere")) as gate:
        assert (await gate.call("browser_act", session=session, actions=click)).code == "not_found"
    async with two.connect(token, "legacy", elicitation_callback=approve) as gate:
        assert "Thanks" in (await gate.call("browser_act", session=session, actions=click)).text
        assert (await gate.call("browser_close", session=session)).code is None
    assert [seen.body for seen in site.log if seen.method == "POST"] == [b"item=tea"]
    assert "browser_act by bob: ok" in one.log and "browser_act by bob: ok" not in two.log
    assert one.product.cli("audit", "verify").returncode == 0


async def test_a_silent_replica_is_still_asked_and_one_out_of_reach_did_not_run_the_call(replicas, database, serve):
    one, two = replicas
    token, engine = one.token("frank"), create_engine(database.replace("postgresql:", "postgresql+psycopg:"))
    async with one.connect(token) as gate:
        session = (await gate.call("browser_open", url=serve({"/": FORM}).url)).meta["session"]

    def looking_with(change):
        # The replica's next heartbeat undoes the change.
        with engine.begin() as connection:
            owner = "SELECT writer FROM runs WHERE owner = 'frank' AND tool = 'browser_open'"
            connection.execute(text(f"UPDATE writers SET {change} WHERE id = ({owner})"))
        return two.call(token, "browser_act", {"session": session, "actions": [{"action": "snapshot"}]}).text

    assert "Order" in looking_with("seen = seen - 60")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        moved = f"url = 'http://127.0.0.1:{deaf.getsockname()[1]}'"
        assert until(lambda: "did not run" in looking_with(f"{moved}, seen = extract(epoch FROM now())"))
        assert until(lambda: "not_found: " in looking_with(f"{moved}, seen = seen - 60"))
    engine.dispose()
    assert "Closed" in one.call(token, "browser_close", {"session": session}).text


def test_a_halt_stops_a_principals_running_calls_on_every_replica_and_nobody_elses(replicas, serve):
    site, product = serve({"/": "<h1>Hello</h1>", "/slow": Response(delay=600)}), replicas[0].product
    dave, erin = map(replicas[0].token, ("dave", "erin"))

    def read(replica, token, path):
        return replica.call(token, "scrape_webpage", {"url": site.url + path, "escalateTo": "fetch"}).text

    with ThreadPoolExecutor(2) as threads:
        running = [threads.submit(read, replica, dave, "/slow") for replica in replicas]
        until(lambda: len(site.log) == 2)
        product.cli("halt", "--principal", "dave")
        assert all("halted: " in call.result() for call in running)
    assert "halted: " in read(replicas[1], dave, "/") and "Hello" in read(replicas[1], erin, "/")
    product.cli("resume", "--principal", "dave")
    assert "Hello" in read(replicas[1], dave, "/")


def test_neither_a_token_nor_the_databases_contents_speak_for_a_replica(replicas, database):
    engine = create_engine(database.replace("postgresql:", "postgresql+psycopg:"))
    with engine.connect() as connection:
        known = connection.execute(text("SELECT writer, key FROM replica_keys")).all()
    engine.dispose()
    assert len(known) == 2
    headers = bearer(replicas[0].token("carol"))
    for sender in "unknown", *(row.writer for row in known):
        for row in known:
            body = ReplicaCipher().encrypt(b'[{"name": "local"}, "list_profiles", {}]', row.key, "call")
            named = headers | {"Browsergate-Replica": sender}
            assert replicas[0].http.post("/replica/call", content=body, headers=named).status_code == 401


def test_a_message_decrypts_once_for_its_addressee_and_subject_while_it_is_fresh(monkeypatch):
    sender, addressee, other = ReplicaCipher(), ReplicaCipher(), ReplicaCipher()
    ciphertext, late = (sender.encrypt(b"click", addressee.public_key, "call") for _ in "12")
    for reader, writer, subject in (other, sender, "call"), (sender, addressee, "call"), (addressee, sender, "reply"):
        with pytest.raises(CryptoError):
            reader.decrypt(ciphertext, writer.public_key, subject)
    assert addressee.decrypt(ciphertext, sender.public_key, "call") == b"click"
    for again in ciphertext, ciphertext + b"\n":
        with pytest.raises(CryptoError):
            addressee.decrypt(again, sender.public_key, "call")
    later = time.time() + LIFE_SECONDS + 2
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(CryptoError):
        addressee.decrypt(late, sender.public_key, "call")
