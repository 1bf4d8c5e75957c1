"""The main content of a page."""

from turbohtml import Document, Element


def main_content(doc: Document) -> Element:
    root = doc.select_one("main, [role=main]") or doc.select_one("body") or Element("body")
    return root.remove("nav, body > header, body > footer")
