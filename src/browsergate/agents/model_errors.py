"""Classifies a failed model request: whether a retry may help, and which error to report otherwise."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from browsergate.agents.endpoints import Endpoint
from browsergate.approvals.questions import one_line
from browsergate.errors import BackendFailed, GateError, RateLimited
from browsergate.scope.redaction import Redactor


@dataclass(frozen=True)
class ModelError:
    error: GateError
    retryable: bool
    # The provider may have done the work, and so may charge for it.
    billed: bool = False
    retry_after: float | None = None


def diagnose(error: Exception, endpoint: Endpoint) -> ModelError:
    """Classifies an exception by the attributes that all the SDKs' errors have in common."""
    model = f"the model {endpoint.model}"
    status = getattr(error, "status_code", None)
    if isinstance(error, TimeoutError):
        seconds = endpoint.settings.timeout_seconds
        message = f"{model} did not answer in {seconds:g} s. Try again, or raise model.timeout_seconds."
        return ModelError(BackendFailed(message), retryable=True, billed=True)
    if any(type(cause).__name__ == "ConnectError" for cause in _causes(error)):
        return ModelError(
            BackendFailed(f"{model} could not be reached. Check its base URL and the network."), retryable=True
        )
    if not isinstance(status, int) or status < 400:
        message = f"{model} gave no usable answer ({type(error).__name__}). Check its base URL, or try again."
        return ModelError(BackendFailed(message), retryable=True, billed=True)
    answer = f"{model} answered HTTP {status} ({_provider_message(error, endpoint)})."
    if status == 429:
        return ModelError(RateLimited(f"{answer} Try again later."), retryable=True, retry_after=_retry_after(error))
    if status >= 500 or status in (408, 409):
        return ModelError(BackendFailed(f"{answer} Try again later."), retryable=True, retry_after=_retry_after(error))
    suspect = (endpoint.key_variable or "its key") if status in (401, 403) else "[model] in the config"
    return ModelError(BackendFailed(f"{answer} Check {suspect}."), retryable=False)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _provider_message(error: Exception, endpoint: Endpoint) -> str:
    """Returns the provider's own error message, without any API key that it repeats."""
    message = getattr(error, "body", None) or "no reason given"
    for key in ("error", "message"):
        message = message.get(key, message) if isinstance(message, dict) else message
    keys = Redactor()
    for name, value in os.environ.items():
        if name.endswith(("_API_KEY", "_TOKEN")) or name == endpoint.key_variable:
            keys.add(value.strip())
    return one_line(keys.scrub(str(message))[:300])


def _retry_after(error: Exception) -> float | None:
    headers = getattr(getattr(error, "response", error), "headers", None) or {}
    try:
        return max(0.0, float(headers.get("retry-after", "")))
    except ValueError:
        return None
