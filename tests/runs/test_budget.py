import asyncio

import pytest

from browsergate.errors import BudgetExceeded


def grant(budget):
    return f'[[grant]]\nwho = ["local"]\nbudget = {{ {budget} }}'


async def test_a_stage_has_its_own_limit_within_the_calls(new_run):
    spend = new_run(grant("pages = 3, crawl = { pages = 2 }")).spend
    async with spend.stage("crawl"):
        spend.take("pages", 2)
        with pytest.raises(BudgetExceeded, match=r"budget\.crawl\.pages = 2"):
            spend.take("pages")
    spend.take("pages")
    with pytest.raises(BudgetExceeded, match=r"budget\.pages = 3"):
        spend.take("pages")


async def test_calls_at_the_same_moment_cannot_overspend_the_day(new_run):
    async def pay(run):
        async with run.paying(0.3):
            await asyncio.sleep(0.01)

    results = await asyncio.gather(*(pay(new_run(grant("daily_usd = 1"))) for _ in range(10)), return_exceptions=True)
    assert results.count(None) == 3
    assert all(isinstance(result, BudgetExceeded) for result in results if result)


async def test_what_was_reserved_and_not_spent_comes_back(new_run):
    run = new_run(grant("usd = 1, daily_usd = 1"))
    for _ in range(3):
        async with run.paying(0.7) as charge:
            charge.usd = 0.1
    assert run.spend.used["usd"] == pytest.approx(0.3)
