"""Has a model fill what is missing. A value is kept only if its quote supports it, and then teaches a template."""

from typing import Any

from browsergate.agents.endpoints import chat_endpoint
from browsergate.agents.lazy_imports import load
from browsergate.agents.metering import ModelMeter
from browsergate.approvals.questions import one_line
from browsergate.errors import GateError, Halted
from browsergate.extract import Extraction
from browsergate.pointers import split
from browsergate.runs.run import Run
from browsergate.scraping.findings import Findings


async def fill_by_model(run: Run, findings: Findings, so_far: Extraction) -> Extraction:
    """Whatever goes wrong, what was found before stands."""
    missing = [each for each in so_far.missing if each.passages]
    if not missing:
        return so_far
    # A model that is asked anyway also checks the values that only just passed.
    missing += await findings.weak()
    urls = [passage.url for each in missing for passage in each.passages]
    urls = list(dict.fromkeys(urls + [candidate.url for each in missing for candidate in each.candidates]))
    try:
        async with run.spend.stage("extract"):
            meter = await ModelMeter.open(run, chat_endpoint(run.policy.config.model))
            claims = await (await load("llm_extraction")).ask_for(meter, findings.target, missing)
    except Halted:
        raise
    except GateError as error:
        run.note(f"No model filled the rest. {error.text}")
        return so_far
    # A null says that the model found nothing.
    claims = [claim for claim in claims if claim.value is not None]
    kept = [claim.pointer for claim in claims if await findings.offer(claim.pointer, claim.value, urls, claim.quote)]
    model, dropped = meter.endpoint.model, len(claims) - len(kept)
    run.record("model_values", model=model, kept=len(kept), dropped=dropped)
    if kept:
        pointers = one_line(", ".join(pointer or "the answer" for pointer in kept[:20]))
        run.note(f"Chosen by the model {model}, with quotes that were checked: {pointers}.")
    if dropped:
        run.note(f"Values from the model {model} that were dropped as unsupported or unwanted: {dropped}.")
    if not kept:
        return so_far
    if not findings.target.is_open:
        await findings.learn_from_model(_by_page(await findings.result(), kept))
    return await findings.result()


def _by_page(result: Extraction, pointers: list[str]) -> dict[str, object]:
    """For each page that a model's value stands on, an example: the top-level fields that those values are in."""
    examples: dict[str, Any] = {}
    for pointer in pointers:
        inside = (each for at, each in result.evidence.items() if f"{at}/".startswith(f"{pointer.removesuffix('/-')}/"))
        if evidence := next(inside, None):
            if isinstance(result.data, dict) and pointer:
                examples.setdefault(evidence.url, {})[split(pointer)[0]] = result.data[split(pointer)[0]]
            else:
                examples[evidence.url] = result.data
    return examples
