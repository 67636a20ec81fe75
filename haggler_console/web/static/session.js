// A negotiation as its owner sees it: the conversation with the agent's reasons, the chart, and the controls.

import { call } from "./api.js";
import { drawIn } from "./axes.js";
import { byId, capitalised, html, onSubmit, showError, whileBusy } from "./dom.js";
import { money } from "./money.js";
import { priceChart, priceLegend } from "./price-chart.js";
import { relay } from "./relay.js";
import { POLL_MS, bubble, opposite, sendTyped, showStatus, showTurns } from "./transcript.js";

const transcript = byId("transcript");
const amendment = byId("amend-form");
let view = null; // the entry being shown, with its `session` as last read

export async function openSession(entry) {
  const opened = (view = { ...entry, session: null, reads: 0 });
  for (const id of ["transcript", "session-error", "amend-status", "session-about"]) byId(id).replaceChildren();
  byId("session").classList.add("unread");
  byId("session-title").textContent = entry.title;
  await follow(opened);
}

export function closeSession() {
  view = null;
}

/** Keeps reading the session, since the other party may write at any time. */
async function follow(opened) {
  if (view !== opened) return;
  try {
    if (!opened.session || !(document.hidden || byId("view-haggle").hidden)) {
      if (opened.rival && opened.session) await passOn(opened);
      await refresh(opened);
      if (opened.lost) showError(byId("session-error"), (opened.lost = null));
    }
  } catch (error) {
    if (view === opened) showError(byId("session-error"), (opened.lost = error));
    if ([401, 404].includes(error.status)) return;
  }
  setTimeout(() => follow(opened), POLL_MS);
}

/** The rival's answer comes in the same beat as the message that it answers. */
async function passOn({ id, rival }) {
  if (await relay(id, rival)) await relay(id, rival);
}

async function refresh(opened) {
  const read = ++opened.reads;
  const session = await call("GET", `sessions/${opened.id}`);
  if (view !== opened || read !== opened.reads || JSON.stringify(session) === JSON.stringify(opened.session)) return;
  const before = opened.session;
  opened.session = session;
  for (const name of ["limit", "notes"]) {
    if (before?.[name] !== session[name]) amendment.elements[name].value = session[name];
  }
  byId("session").classList.remove("unread");
  showConversation(opened);
  showControls(opened);
  showOwnersSide(opened);
}

function showConversation({ session }) {
  const { item, role, backend, stance } = session;
  const asking = item.price === null ? "" : `Asking ${money(item.price, item.currency)} · `;
  byId("session-about").textContent = `${asking}you are the ${role} · ${backend}, ${stance}`;
  showStatus(byId("session-status"), session, session.paused ? "You have taken over" : "Open");
  const invitation = `Write as the ${opposite(role)} to try your agent, or send someone the link.`;
  showTurns(transcript, session.turns, toBubble, invitation);
}

function toBubble({ speaker, text, reason }) {
  const other = capitalised(opposite(view.session.role)) + (view.rival ? "'s agent" : "");
  const name = { agent: "Your agent", owner: "You", other }[speaker];
  const why = reason && html("p", { class: "reason" }, html("b", {}, "Why: "), reason);
  return bubble(speaker === "other" ? "left" : "right", name, text, why);
}

const theirOffer = ({ turns }) => turns.findLast(({ speaker, price }) => speaker === "other" && price !== null);

function showControls({ session, rival }) {
  const { paused, status, role, item } = session;
  const offer = paused && status === "open" && theirOffer(session);
  byId("composer").hidden = status === "no_deal" || (Boolean(rival) && !paused);
  byId("message-name").textContent = paused ? `Your own message, as the ${role}` : `Message, as the ${opposite(role)}`;
  byId("take-over").hidden = status === "no_deal" || (Boolean(rival) && status === "deal");
  byId("take-over").textContent = paused ? "Hand back" : "Take over";
  byId("accept").hidden = !offer;
  if (offer) byId("accept").textContent = `Accept ${money(offer.price, item.currency)}`;
}

function showOwnersSide({ session, rival }) {
  drawIn(byId("price-chart"), (width) => priceChart(session, width));
  byId("price-legend").replaceChildren(...priceLegend(session));
  byId("share").hidden = Boolean(rival);
  byId("guest-link").value = new URL(`chat#${session.guest_token}`, location.href);
  const local = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  byId("share-hint").textContent =
    "It shows the conversation, and never your limit or the reasons." + (local ? " This address works only on this computer." : "");
  const notices = [...session.notices, ...session.unanswered.map((question) => `The agent could not answer: “${question}”`)];
  byId("notices").replaceChildren(...notices.map((text) => html("li", {}, text)));
}

/** Posts to the session being shown, and reads it again. */
async function post(action, body) {
  const opened = view;
  await call("POST", `sessions/${opened.id}/${action}`, body);
  await refresh(opened);
}

const reporting = (work) => work.then(() => null, (error) => error).then((error) => showError(byId("session-error"), error));

const onClick = (button, work) => button.addEventListener("click", () => whileBusy(button, () => reporting(work())));

onSubmit(byId("composer"), ({ text }) => {
  const { paused } = view.session;
  const pending = toBubble({ speaker: paused ? "owner" : "other", text });
  return reporting(sendTyped(byId("message"), transcript, pending, (message) => post(paused ? "intervene" : "messages", message)));
});

onClick(byId("take-over"), async () => {
  await post(view.session.paused ? "resume" : "pause");
  byId("message").focus();
});

onClick(byId("accept"), async () => {
  await post("intervene", { act: "accept", price: theirOffer(view.session).price });
  byId("message").focus();
});

onClick(byId("copy"), async () => {
  byId("guest-link").select();
  // Without TLS, only localhost has the clipboard API.
  await (navigator.clipboard?.writeText(byId("guest-link").value) ?? document.execCommand("copy"));
  byId("copy").textContent = "Copied";
  setTimeout(() => (byId("copy").textContent = "Copy"), 2000);
});

onSubmit(amendment, async ({ limit, notes }) => {
  const opened = view;
  try {
    await call("PATCH", `sessions/${opened.id}`, { notes, limit: Number(limit) === opened.session.limit ? null : limit });
    await refresh(opened);
    byId("amend-status").textContent = "Saved.";
  } catch (error) {
    showError(byId("amend-status"), error);
  }
});
amendment.addEventListener("input", () => byId("amend-status").replaceChildren());
