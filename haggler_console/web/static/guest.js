// The other party's page. Its credential is after the # of its link, which a browser never sends on.

import { call } from "./api.js";
import { byId, capitalised, onSubmit, showError } from "./dom.js";
import { money } from "./money.js";
import { POLL_MS, bubble, opposite, sendTyped, showStatus, showTurns } from "./transcript.js";

const path = `guest/${encodeURIComponent(location.hash.slice(1) || "none")}`;
const transcript = byId("transcript");
let lost = null;

function show(conversation) {
  const { item, role, status, turns } = conversation;
  const toBubble = ({ speaker, text }) =>
    speaker === "you" ? bubble("right", "You", text) : bubble("left", capitalised(opposite(role)), text);
  const asking = item.price !== null && `Asking ${money(item.price, item.currency)}`;
  document.title = item.title;
  for (const [id, text] of [["title", item.title], ["about", [asking, item.condition, item.description].filter(Boolean).join(" · ")]]) {
    if (byId(id).textContent !== text) byId(id).textContent = text;
  }
  transcript.hidden = false;
  byId("composer").hidden = status === "no_deal";
  showStatus(byId("status"), conversation, turns.at(-1)?.speaker === "you" ? "Waiting for a reply" : "Open");
  showTurns(transcript, turns, toBubble, "Ask a question, or make an offer.");
}

async function follow() {
  try {
    if (!document.hidden || transcript.hidden) show(await call("GET", path));
    if (lost) showError(byId("error"), (lost = null));
  } catch (error) {
    showError(byId("error"), (lost = error));
    if (error.status === 404) {
      byId("title").textContent = "There is no such conversation";
      byId("composer").hidden = true;
      return;
    }
  }
  setTimeout(follow, POLL_MS);
}

onSubmit(byId("composer"), async ({ text }) => {
  showError(byId("error"), null);
  const send = async (message) => show(await call("POST", `${path}/messages`, message));
  await sendTyped(byId("message"), transcript, bubble("right", "You", text), send).catch((error) => showError(byId("error"), error));
});
addEventListener("hashchange", () => location.reload());
follow();
