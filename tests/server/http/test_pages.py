import re

import pytest


def policy(response):
    directives = (each.split() for each in response.headers["Content-Security-Policy"].split(";"))
    return {name: sources for name, *sources in directives}


@pytest.mark.parametrize("path", ["/", "/embed", "/docs"])
def test_a_page_admits_only_our_scripts_and_no_inline_style(client, path):
    response = client.get(path)
    nonce = re.search(r'nonce="(.+?)"', response.text)[1]
    found = policy(response)
    assert (found["default-src"], found["script-src"]) == (["'none'"], ["'self'"])
    assert found["style-src"] == ["'self'", f"'nonce-{nonce}'"]
    assert found.get("frame-ancestors") == (None if path == "/embed" else ["'none'"])
    assert nonce not in client.get(path).text


@pytest.mark.parametrize("format_", ["html", "svg", "worksheet"])
def test_an_export_is_a_download_with_no_origin(client, format_):
    response = client.post("/api/v1/export", json={"source": "x*y", "format": format_})
    assert response.headers["Content-Disposition"].startswith("attachment")
    assert policy(response)["sandbox"] == []


@pytest.mark.parametrize("path", ["/", "/healthz", "/nowhere", "/api/v1/graph?source=x"])
def test_no_answer_may_be_sniffed(client, path):
    assert client.get(path).headers["X-Content-Type-Options"] == "nosniff"


def test_the_files_of_the_first_load_are_small_and_cached_for_good(client):
    files = [client.get(f"/{path}") for path in re.findall(r'"(static/.+?)"', client.get("/").text)]
    assert all("immutable" in file.headers["Cache-Control"] for file in files)
    assert 50_000 < sum(file.num_bytes_downloaded for file in files) < 400_000


def test_a_script_is_the_same_compressed_or_not(client):
    path = "/" + re.search(r'src="(static/.+?)"', client.get("/").text)[1]
    plain, packed = (client.get(path, headers={"Accept-Encoding": way}) for way in ("identity", "gzip"))
    assert plain.content == packed.content
    assert (plain.headers.get("Content-Encoding"), packed.headers["Content-Encoding"]) == (None, "gzip")
    assert plain.headers["Content-Type"].startswith("text/javascript")


def test_a_browser_that_reads_brotli_gets_the_smaller_file(client):
    path = "/" + re.search(r'src="(static/.+?)"', client.get("/").text)[1]
    gzipped, packed = (client.head(path, headers={"Accept-Encoding": way}) for way in ("gzip", "gzip, br"))
    assert packed.headers["Content-Encoding"] == "br"
    assert int(packed.headers["Content-Length"]) < int(gzipped.headers["Content-Length"])


@pytest.mark.parametrize("name", ["missing.js", "..%2Fbuild.mjs", "%2e%2e", "a%00.js"])
def test_only_the_bundle_is_served(client, name):
    assert client.get(f"/static/{name}").status_code == 404
