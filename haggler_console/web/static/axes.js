// What both charts need: scales, round ticks, a legend, and drawing at the width there is.

import { html } from "./dom.js";

/** Maps [low, high] onto [from, to]. */
export function scale(low, high, from, to, bend = (value) => value) {
  return (value) => from + ((bend(value) - bend(low)) / (bend(high) - bend(low))) * (to - from);
}

/** At most about `most` round values from low to high. */
export function evenTicks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = [1, 2, 5, 10].map((times) => times * power).find((size) => (high - low) / size <= most);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, at) => Number(((first + at) * step).toPrecision(12)));
}

export function logTicks(low, high, most) {
  const first = Math.floor(Math.log10(low));
  const powers = Array.from({ length: Math.ceil(Math.log10(high)) - first + 1 }, (_, at) => 10 ** (first + at));
  const within = (steps) =>
    powers.flatMap((power) => steps.map((times) => times * power)).filter((tick) => low <= tick && tick <= high);
  const ticks = [[1, 2, 3, 5], [1, 2, 5], [1, 3]].map(within).find((found) => found.length <= most) ?? within([1]);
  return ticks.filter((_, at) => at % Math.ceil(ticks.length / most) === 0);
}

export const key = (kind, text) => html("li", {}, html("span", { class: `key ${kind}` }), text);

const drawings = new WeakMap();
const resizing = new ResizeObserver((entries) => {
  requestAnimationFrame(() => entries.forEach(({ target }) => paint(target)));
});

function paint(place) {
  if (!place.isConnected) resizing.unobserve(place);
  else if (place.clientWidth) place.replaceChildren(drawings.get(place)(place.clientWidth));
}

/** Fills `place` with `draw(width)`, now and whenever it is resized, so that text keeps its size. */
export function drawIn(place, draw) {
  drawings.set(place, draw);
  paint(place);
  resizing.observe(place);
}
