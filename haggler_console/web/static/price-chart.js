// Both sides' prices, message by message, against the market's range and the owner's limit.

import { evenTicks, key, scale } from "./axes.js";
import { capitalised, svg } from "./dom.js";
import { money, range } from "./money.js";
import { opposite } from "./transcript.js";

const HEIGHT = 230;
const FEWEST_STEPS = 6;
const REACH = 0.35; // how far beyond the prices the axis follows the market's range, as a share of them

export function priceLegend({ role, limit, item, valuation }) {
  const doubt = valuation?.confidence === "low" ? " (low confidence)" : "";
  return [
    key("own", `Your side (${role})`),
    key("theirs", capitalised(opposite(role))),
    key("limit", `Your limit, ${money(limit, item.currency)}`),
    valuation && key("band", `Market range, ${range(valuation)}${doubt}`),
  ].filter(Boolean);
}

export function priceChart(session, width) {
  const { item, limit, valuation, turns } = session;
  const sides = { own: [], theirs: [] };
  if (item.price !== null) sides[session.role === "seller" ? "own" : "theirs"].push({ step: 0, price: item.price });
  turns.forEach(({ speaker, price }, at) => {
    if (price !== null) sides[speaker === "other" ? "theirs" : "own"].push({ step: at + 1, price });
  });
  const [low, high] = extent([limit, ...[...sides.own, ...sides.theirs].map(({ price }) => price)], valuation);
  const ticks = evenTicks(low, high, 5).map((tick) => [tick, money(tick, item.currency)]);
  const left = 14 + 7 * Math.max(...ticks.map(([, text]) => text.length));
  const x = scale(0, Math.max(turns.length, FEWEST_STEPS), left + 10, width - 12);
  const y = scale(low, high, HEIGHT - 24, 8);
  const across = (price, kind) => svg("line", { x1: left, x2: width, y1: y(price), y2: y(price), class: kind });
  const within = (price) => y(Math.min(Math.max(price, low), high));
  const series = ([kind, points]) =>
    svg(
      "g",
      { class: kind },
      svg("polyline", { points: points.map(({ step, price }) => `${x(step)},${y(price)}`).join(" ") }),
      points.map(({ step, price }) => svg("circle", { cx: x(step), cy: y(price), r: 4 }, svg("title", {}, money(price, item.currency)))),
    );
  const told = (points) => points.map(({ price }) => money(price, item.currency)).join(", ") || "none";
  const closing = session.status === "deal" && sides.own.at(-1);
  return svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": `Your side's prices: ${told(sides.own)}. Theirs: ${told(sides.theirs)}.` },
    valuation &&
      svg("rect", { x: left, y: within(valuation.high), width: width - left, height: within(valuation.low) - within(valuation.high), class: "band" }),
    ticks.flatMap(([tick, text]) => [across(tick, "grid"), svg("text", { x: left - 8, y: y(tick) + 4, class: "tick end" }, text)]),
    svg("text", { x: width, y: HEIGHT - 4, class: "tick end" }, "Messages →"),
    across(limit, "limit"),
    Object.entries(sides).map(series),
    closing && svg("circle", { cx: x(closing.step), cy: y(closing.price), r: 9, class: "closing" }),
  );
}

function extent(prices, valuation) {
  let [low, high] = [Math.min(...prices), Math.max(...prices)];
  if (valuation) {
    low = Math.min(low, Math.max(valuation.low, low * (1 - REACH)));
    high = Math.max(high, Math.min(valuation.high, high * (1 + REACH)));
  }
  const margin = Math.max((high - low) * 0.08, high * 0.02, 0.05);
  return [Math.max(low - margin, 0), high + margin];
}
