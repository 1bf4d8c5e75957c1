"""Finds edits, gaps and cut tails in the audit log, whether it is in the store, an export or a run's bundle."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from browsergate.store.audit import AuditLog, Head, canonical, digest, entry_hash
from browsergate.store.audit_export import Record, bundle_statement, export, manifest_statement
from browsergate.store.database import Store
from browsergate.store.run_verify import artifact_faults, row_faults
from browsergate.store.signing import is_signed


@dataclass
class Verdict:
    entries: int = 0
    chains: int = 0
    texts: int = 0
    # Encrypted artifacts that could not be checked, because their key is not here.
    unchecked: int = 0
    # Set for a bundle.
    run: str | None = None
    keys: set[str] = field(default_factory=set)
    faults: list[str] = field(default_factory=list)


def verify_store(log: AuditLog, trusted: Iterable[str] = (), go_on: Callable[[], bool] = lambda: True) -> Verdict:
    """Checks the chains, and then every run and artifact against them. It ends early once `go_on` returns False."""
    anchors = log.anchors()
    verdict = verify(itertools.takewhile(lambda _: go_on(), export(log)), {log.signer.public_key, *trusted}, anchors)
    with log.store.snapshot() as connection:
        verdict.faults += row_faults(connection) if go_on() else ()
        for fault in itertools.takewhile(lambda _: go_on(), artifact_faults(log.store, connection)):
            verdict.unchecked += fault is None
            verdict.texts += fault is not None
            verdict.faults += [fault] if fault else []
    return verdict


def verify_run(store: Store, run: str) -> list[str]:
    """Quickly checks one run's row and artifacts against its entries. It does not follow their chains."""
    with store.snapshot() as connection:
        return [*row_faults(connection, run), *filter(None, artifact_faults(store, connection, run))]


def verify(records: Iterable[Record], trusted: set[str], anchors: Mapping[str, int] | None = None) -> Verdict:
    """Checks an export or a bundle. With no `trusted` keys any key is accepted, and the caller must show which."""
    rest = iter(records)
    first = list(itertools.islice(rest, 1))
    is_bundle = any(isinstance(record, dict) and record.get("kind") == "bundle" for record in first)
    check = _BundleCheck() if is_bundle else _ExportCheck()
    for number, record in enumerate(itertools.chain(first, rest), 1):
        try:
            check.add(record)
        except (KeyError, TypeError, AttributeError):
            check.verdict.faults.append(f"record {number} is not an audit record")
    verdict = check.finish(anchors or {})
    if trusted:
        verdict.faults += [f"signed by a key that is not trusted: {key}" for key in sorted(verdict.keys - trusted)]
    return verdict


class _ExportCheck:
    def __init__(self) -> None:
        self.verdict = Verdict()
        self._ends: dict[str, Head] = {}
        self._last_runs: dict[str, str | None] = {}
        self._heads: list[Record] = []
        self._closed = False

    def add(self, record: Record) -> None:
        faults = self.verdict.faults
        if self._closed:
            faults.append("a record follows the manifest")
        match record["kind"]:
            case "head":
                self._head(record)
            case "text":
                self.verdict.texts += 1
                if digest(record["text"]) != record["sha256"]:
                    faults.append(f"the page text {record['sha256']} of run {record['run']} was changed")
            case "manifest":
                self._closed = True
                self.verdict.keys.add(record["key"])
                if not is_signed(manifest_statement(self._heads), record["signature"], record["key"]):
                    faults.append("the manifest does not match the chains: one was removed or added")
            case _:
                self._entry(record)

    def finish(self, anchors: Mapping[str, int]) -> Verdict:
        faults = self.verdict.faults
        signed = {head["chain"]: head["seq"] for head in self._heads}
        faults += [f"chain {chain} has no signed head" for chain in self._ends if chain not in signed]
        for chain, least in anchors.items():
            if signed.get(chain, 0) < least:
                faults.append(f"chain {chain} once had {least} entries, and now has {signed.get(chain, 0)}")
        if not self._closed:
            faults.append("the manifest is missing: the end was cut off")
        self.verdict.chains = len(signed)
        return self.verdict

    def _entry(self, record: Record) -> None:
        chain, seq = record["chain"], record["seq"]
        last = self._ends.get(chain, Head(chain))
        self.verdict.entries += 1
        if entry_hash(record) != record["hash"]:
            self.verdict.faults.append(f"chain {chain}, entry {seq} was changed{_naming(record['run'])}")
        elif seq != last.seq + 1 or record["previous"] != last.hash:
            around = _naming(self._last_runs.get(chain), record["run"])
            self.verdict.faults.append(f"chain {chain}, entry {seq} does not follow entry {last.seq}{around}")
        self._last_runs[chain] = record["run"]
        self._ends[chain] = Head(chain, seq, record["hash"])

    def _head(self, record: Record) -> None:
        head = Head(record["chain"], record["seq"], record["hash"])
        end = self._ends.get(head.chain, Head(head.chain))
        self.verdict.keys.add(record["key"])
        if not is_signed(head.statement, record["signature"], record["key"]):
            self.verdict.faults.append(f"the head of chain {head.chain} has a bad signature")
        elif head != end:
            self.verdict.faults.append(
                f"chain {head.chain} was signed at entry {head.seq}, but ends at another, {end.seq}"
                + _naming(self._last_runs.get(head.chain))
            )
        self._heads.append(record)


class _BundleCheck:
    """Checks a bundle. It has no whole chain to follow, so its manifest signs every record before it."""

    def __init__(self) -> None:
        self.verdict = Verdict()
        self._hashes: list[str] = []
        self._closed = False

    def add(self, record: Record) -> None:
        verdict, kind = self.verdict, record["kind"]
        if self._closed:
            verdict.faults.append("a record follows the manifest")
        if kind == "manifest":
            self._closed = True
            verdict.keys.add(record["key"])
            if not is_signed(bundle_statement(verdict.run or "", self._hashes), record["signature"], record["key"]):
                verdict.faults.append("the manifest does not match the bundle: a record was changed, removed or added")
            return
        self._hashes.append(digest(canonical(record)))
        if kind == "bundle":
            verdict.run = record["run"]
        elif kind == "exhibit":
            verdict.texts += "withheld" not in record
        else:
            verdict.entries += 1
            if entry_hash(record) != record["hash"]:
                verdict.faults.append(
                    f"chain {record['chain']}, entry {record['seq']} was changed{_naming(record['run'])}"
                )

    def finish(self, _anchors: Mapping[str, int]) -> Verdict:
        if not self._closed:
            self.verdict.faults.append("the manifest is missing: the end was cut off")
        return self.verdict


def _naming(*runs: object) -> str:
    named = [f"run {run}" for run in dict.fromkeys(map(str, filter(None, runs)))]
    return f" ({', '.join(named)})" if named else ""
