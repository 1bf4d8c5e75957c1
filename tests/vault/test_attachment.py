import asyncio
import json
import time
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest
from sqlalchemy import select

from browsergate.errors import ApprovalDenied, InvalidInput, NotFound, PolicyDenied
from browsergate.policy.grants import LOCAL, Principal
from browsergate.policy.patterns import SitePattern
from browsergate.policy.urls import Url
from browsergate.store.tables import audit, profiles
from browsergate.vault import ProfileSettings

ALICE = Principal("alice")
SHOP, BANK = Url.parse("https://shop.example/"), Url.parse("https://bank.example/")
TOKEN = "9f8e7d6c5b4a39281706"


@pytest.fixture
async def profile(process):
    return await process.profiles.create(ALICE, ProfileSettings(name="shop"))


async def visit(process, *set_cookie, run=None, reference="shop", url=SHOP, persist=True):
    """Returns the Cookie header that the call started with."""
    run = run or process.call()
    async with process.vault.attach(run, reference, url.site, persist=persist):
        sent = run.scope.cookies.header(url)
        run.scope.cookies.receive(url, set_cookie)
    return sent


async def sites(process):
    return [str(site) for site in (await process.profiles.find(ALICE, "shop")).sites]


async def test_cookies_and_storage_come_back_in_another_process_and_are_never_on_disk(process, profile, start, on_disk):
    storage = [
        {
            "origin": SHOP.origin,
            "localStorage": [{"name": "cart", "value": "three apples"}],
            "indexedDB": [{"name": "db", "version": 1, "stores": [{"name": "s", "records": [{"value": "pears"}]}]}],
        }
    ]
    run = process.call()
    async with process.vault.attach(run, profile.id, SHOP.site, persist=True):
        run.scope.cookies.receive(SHOP, [f"sid={TOKEN}; HttpOnly"])
        run.scope.storage = storage
    async with start() as other:
        run = other.call()
        assert await visit(other, run=run) == f"sid={TOKEN}"
        assert run.scope.storage == storage
    assert not [word for word in (TOKEN, "apples", "pears") if word.encode() in on_disk()]


async def test_changes_are_dropped_when_the_call_does_not_persist(process, profile):
    await visit(process, "sid=1", persist=False)
    assert await visit(process) is None


async def test_a_sign_out_is_saved(process, profile):
    await visit(process, "sid=1")
    await visit(process, "sid=; Max-Age=0")
    assert await visit(process) is None


async def test_other_sites_cookies_are_not_kept(process, profile):
    run = process.call()
    async with process.vault.attach(run, "shop", SHOP.site, persist=True):
        run.scope.cookies.receive(Url.parse("https://ads.example/"), ["visitor=1"])
    assert (await process.profiles.state(profile)).cookies == []


@pytest.mark.parametrize("ending", [RuntimeError, asyncio.CancelledError])
async def test_a_call_that_fails_or_is_cancelled_still_saves(process, profile, ending):
    async def call():
        run = process.call()
        async with process.vault.attach(run, "shop", SHOP.site, persist=True):
            run.scope.cookies.receive(SHOP, ["sid=rotated"])
            if ending is RuntimeError:
                raise RuntimeError
            asyncio.current_task().cancel()
            await asyncio.sleep(10)

    with pytest.raises(ending):
        await asyncio.create_task(call())
    assert await visit(process) == "sid=rotated"


async def test_a_session_saves_at_checkpoints_and_can_be_closed_by_another_task(process, profile):
    run, session = process.call(tool="browser_open"), AsyncExitStack()
    await asyncio.create_task(session.enter_async_context(process.vault.attach(run, "shop", SHOP.site, persist=True)))
    run.scope.cookies.receive(SHOP, [f"sid={TOKEN}"])
    await process.vault.checkpoint(run.scope)
    assert await visit(process) == f"sid={TOKEN}"
    assert run.scope.redactor.scrub(f"You sent {TOKEN}") == "You sent [redacted]"
    run.scope.cookies.receive(SHOP, ["sid=2"])
    await asyncio.create_task(session.aclose())
    assert await visit(process) == "sid=2"


async def test_calls_in_two_processes_at_once_all_keep_their_cookies(process, profile, start):
    async with start() as other:
        await asyncio.gather(*(visit((process, other)[n % 2], f"c{n}={n}") for n in range(12)))
    assert sorted((await visit(process)).split("; ")) == sorted(f"c{n}={n}" for n in range(12))


@pytest.mark.parametrize("last", ["reader", "session"])
async def test_a_visitors_cookie_does_not_replace_a_sign_in_made_meanwhile(process, profile, last):
    calls = {"reader": (process.call(), "sid=visitor"), "session": (process.call(tool="browser_open"), "sid=alice")}
    async with AsyncExitStack() as stack:
        for name in sorted(calls, key=lambda name: name != last):
            run, cookie = calls[name]
            await stack.enter_async_context(process.vault.attach(run, "shop", SHOP.site, persist=True))
            run.scope.cookies.receive(SHOP, [cookie])
    assert await visit(process) == "sid=alice"


async def test_the_first_site_binds_a_profile_and_confines_its_calls(process, profile):
    await visit(process, run=(run := process.call()))
    assert (await sites(process), process.asked) == (["shop.example"], [])
    assert run.scope.signed_in
    assert not run.scope.judge(BANK.site).allowed


async def test_of_two_first_uses_at_once_only_one_binds_unasked(process, profile):
    outcomes = await asyncio.gather(visit(process), visit(process, url=BANK), return_exceptions=True)
    assert sum(isinstance(outcome, ApprovalDenied) for outcome in outcomes) == 1
    assert len(await sites(process)) == 1


async def test_another_site_is_added_only_with_approval(process, profile):
    await visit(process)
    with pytest.raises(ApprovalDenied):
        await visit(process, url=BANK)
    assert await sites(process) == ["shop.example"]
    process.approving = True
    await visit(process, url=BANK)
    await visit(process, url=BANK)
    assert await sites(process) == ["shop.example", "bank.example"]
    assert process.asked == ["Adding bank.example to profile shop"] * 2


async def test_an_unbound_profile_reaches_nothing_until_it_is_widened(process, profile):
    run, process.approving = process.call(tool="browser_use_agent"), True
    async with process.vault.attach(run, "shop", None, persist=True):
        assert not run.scope.judge(SHOP.site).allowed
        await process.vault.widen(run, SHOP.site)
        await process.vault.widen(run, BANK.site)
        assert run.scope.judge(SHOP.site).allowed and run.scope.judge(BANK.site).allowed
    assert process.asked == ["Adding bank.example to profile shop"]


async def test_nobody_is_asked_about_a_site_that_the_grant_refuses(process, profile):
    run = process.call(grant='domains = ["shop.example"]')
    async with process.vault.attach(run, "shop", SHOP.site, persist=True):
        with pytest.raises(PolicyDenied):
            await process.vault.widen(run, BANK.site)
    assert process.asked == []


@pytest.mark.parametrize("who", [{"who": "bob"}, {"who": "local"}, {"who": "alice", "tenant": "other"}])
async def test_anothers_profile_looks_like_none(process, profile, who):
    for reference in (profile.id, "shop", "alice/shop", "nothing"):
        with pytest.raises(NotFound, match=f"^Profile with ID {reference} not found"):
            await visit(process, run=process.call(**who), reference=reference)


async def test_a_shared_profile_can_be_used_in_its_tenant_but_not_widened(process, profile):
    await visit(process, "sid=1")
    for entry in (profile.id, "alice/shop"):
        grant = f'shared_profiles = ["{entry}"]'
        assert await visit(process, run=process.call("bob", grant=grant)) == "sid=1"
    with pytest.raises(PolicyDenied, match="only alice"):
        await visit(process, run=process.call("bob", grant=grant), url=BANK)
    with pytest.raises(NotFound):
        await visit(process, run=process.call("bob", tenant="other", grant=grant))


async def test_a_name_alone_shares_only_locals_profile(process, profile):
    run = process.call("bob", grant='shared_profiles = ["shop"]')
    operators = await process.profiles.create(LOCAL, ProfileSettings(name="shop"))
    assert await process.profiles.visible(run.principal, run.permit) == [operators]


async def test_a_profile_serves_only_its_tools(process):
    await process.profiles.create(ALICE, ProfileSettings(name="shop", tools=("scrape_*",)))
    await visit(process)
    with pytest.raises(PolicyDenied, match="only for scrape_"):
        await visit(process, run=process.call(tool="browser_open"))


@pytest.mark.parametrize("end", ["expired", "deleted"])
async def test_a_profile_that_ends_cuts_off_its_open_sessions(process, profile, end):
    run = process.call(tool="browser_open")
    async with process.vault.attach(run, "shop", SHOP.site, persist=True):
        if end == "deleted":
            await process.profiles.delete(profile)
        else:
            await process.repositories.store.write(lambda db: db.execute(profiles.update().values(expires=time.time())))
        run.scope.cookies.receive(SHOP, ["sid=1"])
        await process.vault.checkpoint(run.scope)
        assert not run.scope.judge(SHOP.site).allowed
    with pytest.raises((NotFound, PolicyDenied), match=r"not found|expired at"):
        await visit(process)


async def test_each_use_and_change_is_on_record(process, profile):
    await visit(process, f"sid={TOKEN}", run=(run := process.call()))
    assert [(use.run, use.tool, use.site) for use in await process.profiles.uses(profile)] == [
        (run.id, "scrape_webpage", "shop.example")
    ]
    await process.profiles.delete(profile)
    entries = await process.repositories.store.read(
        lambda db: db.scalars(select(audit.c.entry).order_by(audit.c.seq)).all()
    )
    assert [json.loads(entry)["change"] for entry in entries] == ["created", "sites added", "used", "saved", "deleted"]


async def test_a_hosted_profile_is_adopted_once(process):
    adopted = await process.profiles.create(ALICE, ProfileSettings(), hosted_id="h1")
    assert await process.profiles.find(ALICE, "h1") == adopted
    with pytest.raises(InvalidInput):
        await process.profiles.create(Principal("bob"), ProfileSettings(), hosted_id="h1")


@pytest.mark.parametrize(
    "fault",
    [
        {"name": "shop"},
        {"name": "a/b"},
        {"name": ""},
        {"purpose": "a\nb"},
        {"sites": (SitePattern("*"),)},
        {"expires": 1},
    ],
)
async def test_unusable_terms_are_refused(process, profile, fault):
    with pytest.raises(InvalidInput):
        await process.profiles.create(ALICE, replace(ProfileSettings(), **fault))
