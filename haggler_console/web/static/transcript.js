// A conversation on the page, for the owner and for the other party alike.

import { html } from "./dom.js";
import { money } from "./money.js";

export const POLL_MS = 1200;

export const opposite = (role) => (role === "seller" ? "buyer" : "seller");

export const bubble = (side, name, text, ...asides) =>
  html("div", { class: `turn ${side}` }, html("span", { class: "name" }, name), html("p", { class: "words" }, text), ...asides);

/** Adds only the turns that are new, so that a screen reader reads each once. */
export function showTurns(place, turns, toBubble, invitation) {
  place.dataset.invitation = invitation;
  const shown = place.querySelectorAll(".turn:not(.pending)").length;
  if (turns.length <= shown) return;
  place.querySelector(".pending")?.remove();
  place.append(...turns.slice(shown).map(toBubble));
  place.scrollTop = place.scrollHeight;
}

export function showStatus(badge, { status, price, terms, item }, whileOpen) {
  const deal = () => `Deal at ${money(price, item.currency)}${terms.length ? ` (${terms.join(", ")})` : ""}`;
  const text = status === "deal" ? deal() : status === "open" ? whileOpen : "No deal";
  if (badge.textContent !== text) badge.textContent = text;
  badge.className = `badge ${{ deal: "good", open: "", no_deal: "warn" }[status]}`;
  badge.hidden = false;
}

let unsent = null;

/** Shows the input's text as `pending` while `send` runs. A failed message keeps its id, so trying again is safe. */
export async function sendTyped(input, place, pending, send) {
  const text = input.value;
  const message = unsent?.text === text ? unsent : { text, id: crypto.getRandomValues(new Uint32Array(3)).join("-") };
  pending.classList.add("pending");
  place.append(pending);
  place.scrollTop = place.scrollHeight;
  input.value = "";
  try {
    await send(message);
    unsent = null;
  } catch (error) {
    unsent = message;
    input.value ||= text;
    throw error;
  } finally {
    pending.remove();
  }
}
