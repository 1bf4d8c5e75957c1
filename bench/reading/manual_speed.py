"""CPU time of `read` on the pages of about 100 KB in Debian's python3.11-doc."""

import time
from pathlib import Path

from browsergate.content import read

ROUNDS = 5


def main() -> None:
    paths = Path("/usr/share/doc/python3.11/html").rglob("*.html")
    bodies = [path.read_bytes() for path in paths if 80_000 < path.stat().st_size < 120_000]
    means = []
    for _ in range(ROUNDS):
        start = time.process_time()
        for body in bodies:
            read(body, "https://docs.example/library/page.html")
        means.append((time.process_time() - start) / len(bodies))
    print(f"{len(bodies)} pages, mean {sorted(means)[ROUNDS // 2] * 1000:.1f} ms of CPU in the median round")


if __name__ == "__main__":
    main()
