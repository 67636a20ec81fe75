// The comparables' prices as dots, sized by weight, under the market value, its range and the asking price.

import { evenTicks, logTicks, scale } from "./axes.js";
import { svg } from "./dom.js";
import { about, money, range } from "./money.js";

const HEIGHT = 190;
const TOP = 42; // room for two rows of labels
const BOTTOM = HEIGHT - 26;
const WIDE = 6; // past this ratio of the highest price to the lowest, the axis is logarithmic

export function valueChart(valuation, asking, width) {
  const { comparables, currency, market_value: value, low, high } = valuation;
  const prices = [low, high, asking, ...comparables.map((one) => one.price)].filter((price) => price > 0);
  const [least, most] = [Math.min(...prices) / 1.08, Math.max(...prices) * 1.08];
  const wide = most / least > WIDE;
  const x = scale(least, most, 14, width - 14, wide ? Math.log : undefined);
  const ticks = (wide ? logTicks : evenTicks)(least, most, Math.max(4, Math.floor(width / 80)));
  const label = (text, at, y, kind) => {
    const half = text.length * 3.8;
    return svg("text", { x: Math.min(Math.max(at, half), width - half), y, class: kind }, text);
  };
  const marker = (kind, text, price, y) =>
    svg("g", {}, svg("line", { x1: x(price), x2: x(price), y1: TOP - 6, y2: BOTTOM, class: kind }), label(text, x(price), y, `label ${kind}`));
  const crowded = asking > 0 && Math.abs(x(asking) - x(value)) < 120;
  return svg(
    "svg",
    {
      width,
      height: HEIGHT,
      role: "img",
      "aria-label": `The prices of ${comparables.length} comparables, and the range of ${range(valuation)}`,
    },
    svg("rect", { x: x(low), y: TOP, width: x(high) - x(low), height: BOTTOM - TOP, rx: 4, class: "band" }),
    svg("line", { x1: 0, x2: width, y1: BOTTOM, y2: BOTTOM, class: "grid" }),
    ticks.map((tick) => svg("line", { x1: x(tick), x2: x(tick), y1: BOTTOM, y2: BOTTOM + 5, class: "grid" })),
    ticks.map((tick) => label(money(tick, currency), x(tick), HEIGHT - 6, "tick")),
    swarm(comparables, x).map(({ one, cx, cy, r }) =>
      svg("circle", { cx, cy, r, class: "dot" }, svg("title", {}, `${one.title}: ${money(one.price, currency)}`)),
    ),
    asking > 0 && marker("asking", `Asking ${money(asking, currency)}`, asking, crowded ? 13 : 31),
    marker("value", `Value ${about(value, currency)}`, value, 31),
  );
}

/** Each dot takes the place nearest the middle at which it covers no heavier one. */
function swarm(comparables, x) {
  const middle = (TOP + BOTTOM) / 2;
  const heaviest = Math.max(...comparables.map((one) => one.weight));
  const offsets = Array.from({ length: BOTTOM - TOP - 16 }, (_, at) => (at % 2 ? -at : at) / 2);
  const dots = [];
  for (const one of comparables) {
    const [cx, r] = [x(one.price), 3 + 8 * Math.sqrt(one.weight / heaviest)];
    const isFree = (offset) => dots.every((dot) => Math.hypot(dot.cx - cx, dot.cy - middle - offset) > dot.r + r + 1);
    dots.push({ one, cx, r, cy: middle + (offsets.find(isFree) ?? offsets[(dots.length * 37) % offsets.length]) });
  }
  return dots;
}
