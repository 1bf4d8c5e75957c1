import subprocess
import sys


def test_listing_the_tools_needs_no_database_http_client_or_browser():
    heavy = "{'sqlalchemy', 'aiohttp', 'turbohtml', 'browsergate.browser.page'}"
    check = f"import sys, browsergate.server.stdio; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"
