import subprocess
import sys


def test_listing_the_tools_needs_no_gateway_parser_or_browser():
    heavy = "{'browsergate.gateway.gateway', 'turbohtml', 'browsergate.browser.page'}"
    check = f"import sys, browsergate.server.stdio; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"


def test_a_quick_import_leaves_pydantic_and_the_certificates_as_a_plain_one_does():
    report = (
        "import ssl, pydantic, aiohttp.connector as c; "
        "print(c._SSL_CONTEXT_VERIFIED.cert_store_stats(), ssl.create_default_context().cert_store_stats(), "
        "pydantic.TypeAdapter(int).pydantic_complete, pydantic.BaseModel.model_config)"
    )
    quick = "from browsergate.tuning import import_quickly; import_quickly('aiohttp'); "
    plain, tuned = (subprocess.check_output([sys.executable, "-c", start + report]) for start in ("", quick))
    assert tuned == plain
