"""The page in headless Chromium."""

import csv
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

TOKEN = "made-up-token-0123456789"


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"the keyboard does not reach {target}")


def type_in(page, target, text):
    tab_to(page, target)
    page.keyboard.type(text)


def press(page, name):
    tab_to(page, page.get_by_role("button", name=name))
    page.keyboard.press("Enter")


def value(page, title):
    page.locator("#value-form [name=title]").fill(title)
    page.get_by_role("button", name="Value it", exact=True).click()


def say(page, text, turns):
    """Types where the focus is, and waits until the conversation has that many turns."""
    expect(page.locator("#message")).to_be_focused()
    page.keyboard.type(text)
    page.keyboard.press("Enter")
    expect(page.locator(".turn:not(.pending)")).to_have_count(turns)
    expect(page.get_by_role("button", name="Send")).to_be_enabled()


def set_up(page, title, limit):
    form = page.locator("#setup-form")
    for name, text in (("title", title), ("price", "450"), ("limit", limit)):
        form.locator(f"[name={name}]").fill(text)
    expect(form.locator("[name=backend]")).to_have_value("planner")
    return form


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("width", [1280, 360])
def test_valuing_and_haggling_by_keyboard_alone(web, visit, width):
    page = visit(web.gateway.url, width)
    expect(page.get_by_text("Name an item")).to_be_visible()
    type_in(page, page.locator("#value-form [name=title]"), "Trek FX 3 hybrid bike, 2019")
    type_in(page, page.locator("#value-form [name=price]"), "2000\n")
    valuation = web.post("/v1/value", json={"title": "Trek FX 3 hybrid bike, 2019"}).json()
    expect(page.locator("#market-value")).to_have_text(f"${int(valuation['market_value'] + 0.5)}")
    expect(page.locator(".verdict")).to_have_text("Above the market")
    expect(page.locator("#valuation circle")).to_have_count(32)
    expect(page.locator(".comparable").first).to_contain_text(
        f"{valuation['comparables'][0]['weight']:.1%} weight"
    )
    assert fits(page)

    press(page, "Haggle over it")
    expect(page.locator("#setup-form [name=limit]")).to_be_focused()
    page.keyboard.type("1500\n")
    say(page, "would you take 1400?", 2)
    expect(page.locator(".reason")).to_have_count(1)
    press(page, "Take over")
    expect(page.locator("#session-status")).to_have_text("You have taken over")
    say(page, "I could do 1700", 3)
    press(page, "Hand back")
    expect(page.locator("#session-status")).to_have_text("Open")
    say(page, "ok, deal", 5)
    expect(page.locator("#session-status")).to_have_text("Deal at $1,700")
    chart = page.locator("#price-chart svg")
    expect(chart).to_have_attribute(
        "aria-label", re.compile(r"prices: \$2,000.*\$1,700\. Theirs: \$1,400, \$1,700")
    )
    expect(page.locator("#price-legend")).to_contain_text("Market range")
    assert fits(page)


def test_a_dropped_photo_is_sent_and_listings_stay_text(web, visit, photo_of, markup):
    page = visit(web.gateway.url)
    dropped = page.evaluate_handle(
        """bytes => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "vase.jpg", { type: "image/jpeg" }));
            return data;
        }""",
        list(photo_of("red")),
    )
    page.locator("#photo-drop").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.get_by_alt_text("vase.jpg")).to_be_visible()
    with page.expect_request("**/v1/value") as sent:
        value(page, f"Glass vase {markup}")
    assert len(sent.value.post_data_json["photos"]) == 1
    page.get_by_role("button", name="Show all 32").click()
    expect(page.locator(".thumbnail img").first).to_have_js_property("naturalWidth", 192)
    expect(page.locator(".summary h2")).to_have_text(f"Glass vase {markup}")
    page.locator(".comparable h3", has_text=markup).first.click()
    links = page.locator("#valuation a").evaluate_all("links => links.map(link => link.protocol)")
    assert set(links) == {"https:"}
    assert (page.locator("#valuation b").count(), page.title()) == (0, "Haggler")


def test_loading_low_confidence_and_errors_are_told(web, visit):
    page, held = visit(web.gateway.url), []
    page.route("**/v1/value", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/value"):
        value(page, "Antique brass telescope")
    expect(page.get_by_text("Finding comparable listings")).to_be_visible()
    held[0].continue_()
    expect(page.get_by_text("do not rely on this value")).to_be_visible()
    value(page, " ")
    expect(page.get_by_role("alert")).to_have_text("The title is empty: say what the item is.")
    page.get_by_role("link", name="Haggle").click()
    set_up(page, "Trek FX 3", "500").get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be above the asking price")


def test_a_sheet_comes_back_with_values(web, visit):
    page = visit(web.gateway.url)
    stock = {"name": "stock.csv", "mimeType": "text/csv", "buffer": b"title\n=1+1 Caf\xe9 table\n"}
    page.locator("#sheet-drop input").set_input_files(stock)
    expect(page.get_by_role("alert")).to_contain_text("not UTF-8")
    page.get_by_label("Encoding").fill("cp1252")
    page.keyboard.press("Enter")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download stock-valued.csv").click()
    (row,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert row["title"] == "'=1+1 Café table" and float(row["market_value"]) > 0


def test_the_other_party_needs_no_token_and_learns_no_secret(web_with, visit, markup):
    owner = visit(f"{web_with(token=TOKEN).gateway.url}/#haggle")
    for token in ("wrong", TOKEN):
        expect(owner.locator("#token-refused")).to_be_visible(visible=token == TOKEN)
        owner.get_by_label("Token", exact=True).fill(token)
        owner.keyboard.press("Enter")
    set_up(owner, f"Bike {markup}", "377.77").get_by_role("button").click()
    expect(owner.locator("#guest-link")).to_have_value(re.compile("#guest-"))

    responses = []
    guest = visit(owner.locator("#guest-link").input_value(), 360, responses)
    expect(guest.get_by_role("heading")).to_have_text(f"Bike {markup}")
    tab_to(guest, guest.locator("#message"))
    say(guest, markup, 2)
    say(guest, "what's your lowest? I can do 400", 4)
    expect(owner.locator(".reason")).to_have_count(2)
    owner.get_by_role("button", name="Take over").click()
    owner.get_by_role("button", name="Accept $400").click()
    expect(guest.locator("#status")).to_have_text("Deal at $400")

    seen = "".join(response.text() for response in responses if response.ok)
    reasons = [text.removeprefix("Why: ") for text in owner.locator(".reason").all_text_contents()]
    assert "I can do 400" in seen and not any(secret in seen for secret in ("377.77", TOKEN, *reasons))
    for page in (owner, guest):
        expect(page.locator(".words").first).to_have_text(markup)
        assert page.locator("main img[src=x]").count() == 0 and page.title() != "run"
    assert fits(guest)


def test_two_agents_reach_one_deal_across_a_reload(web, visit):
    page = visit(f"{web.gateway.url}/#haggle")
    form = set_up(page, "Mesh office chair, watched", "440")
    form.get_by_label("I am buying").check()
    form.get_by_label("Stance").select_option("quick")
    form.get_by_label("Another agent").check()
    form.get_by_label("Its limit").fill("300")
    form.get_by_label("Its back end").select_option("rule")
    form.get_by_role("button").click()
    expect(page.locator(".turn").first).to_be_visible()
    page.reload()
    expect(page.locator("#session-status")).to_contain_text("Deal at")
    page.wait_for_timeout(1500)  # the last word may still be on its way to the other agent
    own, rival = (one for one in web.get("/v1/sessions").json() if "watched" in one["item"]["title"])
    assert (own["status"], rival["status"]) == ("deal", "deal") and 300 <= own["price"] == rival[
        "price"
    ] <= 440
    page.get_by_role("button", name="New negotiation").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete Mesh office chair").click()
    expect(page.locator("#recent")).to_be_hidden()
    assert "watched" not in web.get("/v1/sessions").text


def test_the_api_page_calls_the_gateway(web, visit):
    page = visit(f"{web.gateway.url}/docs")
    page.locator(".opblock-summary").first.click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("market_value")


def test_another_sites_page_cannot_drive_the_gateway(web, browser):
    class OtherSite(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(
                f'<form method="post" action="{web.gateway.url}{path}/pause"><button>Go'.encode()
            )

    path = (
        "/v1/sessions/"
        + web.post("/v1/sessions", json={"item": {"title": "Bike", "price": 9}, "role": "seller"}).json()[
            "id"
        ]
    )
    with HTTPServer(("127.0.0.1", 0), OtherSite) as site, browser.new_context() as profile:
        threading.Thread(target=site.handle_request, daemon=True).start()
        page = profile.new_page()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        with page.expect_response("**/pause") as sent:
            page.get_by_role("button").click()
        assert sent.value.status == 403
    assert web.get(path).json()["paused"] is False
