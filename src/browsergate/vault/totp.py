"""Generates time-based one-time passwords (TOTP)."""

import asyncio
import re
import time

import pyotp

from browsergate.errors import InvalidInput

# A code with less time left would be stale when the form is sent.
_MIN_SECONDS = 2


def checked(given: str) -> str:
    """Validates and normalises a setup key, in groups and in either letter case, or an otpauth:// URI."""
    seed = given.strip() if "://" in given else re.sub(r"[\s-]", "", given).upper()
    try:
        generator = _generator(seed)
        # Shorter than any real key: most likely a code was given in its place.
        if len(generator.byte_secret()) < 10 or generator.interval <= _MIN_SECONDS:
            raise ValueError
    except ValueError:
        raise InvalidInput(
            "that is not a TOTP key. Give the setup key that the site shows beside its QR code, or the "
            "otpauth://totp/ address in that code."
        ) from None
    return seed


async def code(seed: str) -> str:
    generator = _generator(seed)
    now = time.time()
    left = generator.interval - now % generator.interval
    if left < _MIN_SECONDS:
        await asyncio.sleep(left)
        now += _MIN_SECONDS
    return generator.generate_otp(int(now // generator.interval))


def _generator(seed: str) -> pyotp.TOTP:
    generator = pyotp.parse_uri(seed) if "://" in seed else pyotp.TOTP(seed)
    if not isinstance(generator, pyotp.TOTP):
        raise ValueError("counter-based")
    return generator
