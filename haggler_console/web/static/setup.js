// The form that starts a negotiation, and the list of earlier ones.

import { call } from "./api.js";
import { byId, html, onSubmit, showError } from "./dom.js";
import { current, forget, recent, setCurrent } from "./recent.js";
import { closeSession, openSession } from "./session.js";
import { opposite } from "./transcript.js";

const form = byId("setup-form");
const fields = form.elements;
let backends = [];
let valuedItem = null; // has what this form does not ask for, such as photos

export function startHaggling() {
  form.addEventListener("change", adapt);
  onSubmit(form, (given) => start(given).catch((error) => showError(byId("setup-error"), error)));
  byId("leave").addEventListener("click", () => {
    show(null);
    fields.title.focus();
  });
  show(current());
}

/** Asked for only when this view is shown, so that valuing needs no agent. */
export async function listBackends() {
  if (backends.length) return;
  try {
    backends = await call("GET", "backends");
  } catch (error) {
    return showError(byId("setup-error"), error);
  }
  showError(byId("setup-error"), null);
  for (const select of [fields.backend, fields.rival_backend]) {
    select.replaceChildren(...backends.map(({ name, is_default }) => new Option(name, name, is_default, is_default)));
  }
  adapt();
}

export function prefill(item, valuation) {
  valuedItem = item;
  fields.title.value = item.title;
  fields.description.value = item.description;
  fields.price.value = item.price ?? Math.ceil(valuation.market_value);
  fields.limit.value = fields.rival_limit.value = "";
  show(null);
  addEventListener("hashchange", () => fields.limit.focus(), { once: true });
  location.hash = "haggle";
}

function adapt() {
  byId("limit-name").textContent = fields.role.value === "seller" ? "Lowest you would take" : "Most you would pay";
  byId("rival-fields").hidden = fields.against.value !== "agent";
  byId("backend-hint").textContent = backends.find(({ name }) => name === fields.backend.value)?.description ?? "";
}

async function start({ title, description, price, role, limit, backend, stance, notes, ...rest }) {
  showError(byId("setup-error"), null);
  const item = { ...(valuedItem?.title === title ? valuedItem : {}), title, description, price };
  const own = await call("POST", "sessions", { item, role, limit: limit || null, backend, stance, notes });
  const entry = { id: own.id, title, role };
  try {
    if (rest.against === "agent") {
      const rival = { item, role: opposite(role), limit: rest.rival_limit || null, backend: rest.rival_backend };
      entry.rival = (await call("POST", "sessions", rival)).id;
    }
    const buyer = role === "buyer" ? entry.id : entry.rival;
    if (buyer) await call("POST", `sessions/${buyer}/open`);
  } catch (error) {
    await erase(entry);
    throw error;
  }
  await show(entry);
  byId(entry.rival ? "session-title" : "message").focus();
}

async function erase(entry) {
  const ignoreMissing = (error) => (error.status === 404 ? null : Promise.reject(error));
  for (const id of [entry.id, entry.rival].filter(Boolean)) await call("DELETE", `sessions/${id}`).catch(ignoreMissing);
  forget(entry);
}

/** Shows that negotiation, or else the form. */
async function show(entry) {
  setCurrent(entry);
  byId("setup").hidden = Boolean(entry);
  byId("session").hidden = !entry;
  if (entry) return openSession(entry);
  closeSession();
  byId("recent").hidden = !recent().length;
  byId("recent").querySelector("ul").replaceChildren(...recent().map(earlier));
}

function earlier(entry) {
  const reopen = () => show(entry).then(() => byId("session-title").focus());
  const remove = () => {
    if (!confirm(`Delete the negotiation over “${entry.title}”? Its link will stop working.`)) return;
    erase(entry).then(() => show(null), (error) => showError(byId("setup-error"), error));
  };
  return html(
    "li",
    {},
    html("button", { class: "plain", click: reopen }, `${entry.role === "seller" ? "Selling" : "Buying"} ${entry.title}`),
    html("button", { class: "plain muted", "aria-label": `Delete ${entry.title}`, click: remove }, "Delete"),
  );
}
