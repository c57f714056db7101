"""The security policy as a browser enforces it, and the pages under a path prefix."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def prefixed(start_server):
    with start_server("--prefix", "/ml/backsweep") as (address, _):
        yield address


@pytest.fixture(scope="module")
def other_site(address):
    """Another origin, whose page at any path frames ours at that path."""

    class Framing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(
                f'<iframe width="900" height="600" src="{address}{self.path}"></iframe>'.encode()
            )

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Framing) as site:
        threading.Thread(target=site.serve_forever).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def test_injected_markup_neither_runs_nor_restyles(screen):
    screen.tolerated.append("Content Security Policy")
    screen.open("x*y").page.evaluate("""() => {
        window.blocked = [];
        addEventListener("securitypolicyviolation", (event) => {
            document.body.dataset.blocked = [...new Set([...blocked, event.effectiveDirective])].sort();
            blocked.push(event.effectiveDirective);
        });
        const markup = `<script>window.ran = true</script><style>body { display: none }</style>
            <img src="data:," onerror="window.ran = true">`;
        document.body.append(document.createRange().createContextualFragment(markup));
    }""")
    blocked = "script-src-attr,script-src-elem,style-src-elem"
    expect(screen.page.locator("body")).to_have_attribute("data-blocked", blocked)
    expect(screen.editor).to_be_visible()
    assert screen.page.evaluate("window.ran") is None


def test_the_editor_keeps_its_own_styles(screen):
    expect(screen.open("x*y").page.locator(".cm-editor")).to_have_css("display", "flex")


def test_typing_over_coloured_text_keeps_to_the_policy(screen):
    # So long that the editor draws only a part of it.
    screen.open("2*x\n" + "#\n" * 2000).editor.focus()
    screen.press("ControlOrMeta+a")
    screen.page.keyboard.type("a*b+1")
    screen.press("Shift+ArrowLeft")
    screen.page.keyboard.type("c")
    expect(screen.editor).to_have_text("a*b+c")
    expect(screen.boxes).to_have_count(5)


def test_another_site_can_frame_the_embedded_page(page, other_site):
    page.goto(f"{other_site}/embed?source=x*y")
    expect(page.frame_locator("iframe").locator("[data-node]")).to_have_count(3)


@pytest.mark.parametrize("path", ["/", "/docs"])
def test_another_site_cannot_frame_the_rest(page, other_site, path):
    with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
        page.goto(f"{other_site}{path}")
    expect(page.frame_locator("iframe").locator("#app, #docs")).to_have_count(0)


@pytest.mark.parametrize("path", ["", "/", "/embed", "/embed/"])
def test_the_page_works_under_a_prefix(new_screen, prefixed, path):
    expect(new_screen(prefixed).open("x*y", path=path).boxes).to_have_count(3)


def test_a_lesson_opens_under_a_prefix(new_screen, prefixed, client):
    lesson = client.get("/api/v1/lessons").json()[0]
    screen = new_screen(prefixed).open(lesson=lesson["id"])
    expect(screen.page.get_by_text(lesson["title"]).first).to_be_visible()


def test_the_api_can_be_tried_from_its_docs_under_a_prefix(new_screen, prefixed):
    page = new_screen(prefixed).page
    page.goto(f"{prefixed}/docs/")
    page.get_by_text("Differentiate a program", exact=True).click()
    with page.expect_response(f"{prefixed}/api/v1/graph") as answer:
        page.get_by_role("button", name="Execute").click()
    assert answer.value.json()["gradients"] == {"x": 3, "y": 2}
    expect(page.locator(".live-responses-table")).to_contain_text('"gradients"')
