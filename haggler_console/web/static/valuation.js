// A valuation on the page: the figures, the chart and the comparables' cards. Also its other states.

import { request } from "./api.js";
import { drawIn, key } from "./axes.js";
import { capitalised, html, linked, sentence } from "./dom.js";
import { about, money, range } from "./money.js";
import { valueChart } from "./value-chart.js";

const SHOWN_AT_FIRST = 6;
const VERDICTS = { below: "Below the market", fair: "A fair price", above: "Above the market", unknown: "Too little to judge" };

const notice = (heading, ...rest) =>
  html("div", { class: "card empty" }, html("img", { src: "static/icon.svg", alt: "" }), html("h2", {}, heading), ...rest);

export function empty(market) {
  const categories = Object.entries(market?.categories ?? {}).filter(([name]) => name);
  const largest = categories.sort((a, b) => b[1] - a[1]).slice(0, 8);
  return notice(
    "Name an item to see its value",
    html("p", {}, "Haggler finds the listings most like it, and shows how much each one counts."),
    html(
      "ul",
      { class: "chips", "aria-label": "The market's largest categories" },
      largest.map(([name, count]) => html("li", {}, `${name} `, html("small", {}, count.toLocaleString("en-US")))),
    ),
  );
}

export const failed = (heading, error) => notice(heading, html("p", { class: "alert", role: "alert" }, sentence(error.message)));

export const loading = () =>
  html(
    "div",
    { class: "card skeleton", role: "status" },
    html("p", { class: "hint" }, "Finding comparable listings…"),
    ["short", "medium", "tall"].map((size) => html("div", { class: size })),
  );

/** `haggle` is called if the user wants to bargain over the item. */
export function valued(item, valuation, haggle) {
  const { currency, confidence, verdict } = valuation;
  const asking = item.price === null ? null : Number(item.price);
  const chart = html("div", { class: "chart" });
  const fact = (name, ...value) => html("div", {}, html("dt", {}, name), html("dd", {}, ...value));
  const summary = html(
    "div",
    { class: `card summary ${confidence}` },
    html(
      "div",
      { class: "summary-head" },
      html("h2", {}, item.title),
      html("span", { class: `badge ${{ high: "good", medium: "", low: "warn" }[confidence]}` }, `${capitalised(confidence)} confidence`),
    ),
    confidence === "low" &&
      html("p", { class: "caution" }, "Little in this market is like your item, so do not rely on this value. A make or a model may help."),
    html(
      "dl",
      { class: "facts" },
      fact(`Typical ${valuation.basis} price`, html("strong", { id: "market-value" }, about(valuation.market_value, currency))),
      fact("80% range", range(valuation)),
      fact("Likely deal", about(valuation.deal_price, currency)),
      asking !== null && fact(`Asking ${money(asking, currency)}`, html("span", { class: `verdict ${verdict}` }, VERDICTS[verdict])),
    ),
    chart,
    html(
      "div",
      { class: "summary-foot" },
      html("ul", { class: "legend" }, key("dot", "A comparable's price, sized by weight"), key("band", "80% range")),
      html("button", { click: haggle }, "Haggle over it"),
    ),
  );
  queueMicrotask(() => drawIn(chart, (width) => valueChart(valuation, asking, width))); // once it is on the page
  return [summary, comparables(valuation)];
}

function comparables(valuation) {
  const all = valuation.comparables;
  const pictured = all.some((one) => one.photo);
  const cards = (some) => some.map((one) => card(one, valuation, pictured));
  const list = html("ul", { class: "comparables" }, cards(all.slice(0, SHOWN_AT_FIRST)));
  const showRest = ({ target }) => {
    const rest = cards(all.slice(SHOWN_AT_FIRST));
    list.append(...rest);
    rest[0].focus();
    target.remove();
  };
  return html(
    "section",
    { class: "evidence" },
    html("h2", {}, "Comparables"),
    html("p", { class: "hint" }, "The heaviest first. An adjusted price allows for how the listing differs from your item."),
    list,
    all.length > SHOWN_AT_FIRST && html("button", { click: showRest }, `Show all ${all.length}`),
  );
}

function card(one, { currency, basis, comparables: [heaviest] }, pictured) {
  const details = [capitalised(one.condition), one.date, one.basis !== basis && `${one.basis} price`].filter(Boolean).join(" · ");
  const bar = html("span");
  bar.style.width = `${(100 * one.weight) / heaviest.weight}%`;
  return html(
    "li",
    { class: "card comparable", tabindex: -1 },
    pictured && thumbnail(one.photo),
    html(
      "div",
      {},
      html("h3", { title: one.title }, linked(one.title, one.url)),
      details && html("p", { class: "hint" }, details),
      html("p", { class: "price" }, html("strong", {}, money(one.price, currency)), ` adjusted ${about(one.adjusted_price, currency)}`),
      html("p", { class: "weight" }, html("span", { class: "bar" }, bar), `${(100 * one.weight).toFixed(1)}% weight`),
    ),
  );
}

/** An <img> cannot send the token, so the picture is fetched. A card without one is still whole. */
function thumbnail(photo) {
  const frame = html("div", { class: "thumbnail" }, !photo && "No photo");
  const show = (blob) => {
    const src = URL.createObjectURL(blob);
    frame.append(html("img", { src, alt: "", load: () => URL.revokeObjectURL(src) }));
  };
  if (photo) {
    request("GET", `thumbnails/${encodeURIComponent(photo)}`)
      .then((response) => response.blob())
      .then(show, () => frame.append("No photo"));
  }
  return frame;
}
