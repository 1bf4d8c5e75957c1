"""Main-content F1 on the news pages in newspaper4k's source distribution, none of which the model has seen."""

from pathlib import PurePosixPath
from statistics import fmean, median

from corpus import text_f1
from stories import archive_files

from browsergate.content import read


def main() -> None:
    archive = archive_files("newspaper4k", "0.9.6", npm=False)
    files = {
        PurePosixPath(path).name: body.decode(errors="replace")
        for path, body in archive.items()
        if "/tests/data/" in path
    }
    scores = {
        stem: text_f1(read(html, "https://news.example/story").markdown, files[f"{stem}.txt"])
        for name, html in files.items()
        if name.endswith(".html") and f"{(stem := name.removesuffix('.html'))}.txt" in files
    }
    for stem, score in sorted(scores.items(), key=lambda pair: pair[1]):
        print(f"{score:.2f} {stem}")
    print(f"F1: mean {fmean(scores.values()):.3f}, median {median(scores.values()):.3f}, n={len(scores)}")


if __name__ == "__main__":
    main()
