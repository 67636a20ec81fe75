// Two agents haggling: each one's words are passed to the other. Only the words cross the table.

import { call } from "./api.js";

/** Passes on one message if one is waiting, and returns whether it did. It keeps no state, so a reload carries on. */
export async function relay(ownId, rivalId) {
  const [own, rival] = await Promise.all([ownId, rivalId].map((id) => call("GET", `sessions/${id}`)));
  for (const [from, to] of [[rival, own], [own, rival]]) {
    const passed = to.turns.filter(({ speaker }) => speaker === "other").length;
    const next = from.turns.filter(({ speaker }) => speaker !== "other")[passed];
    if (next && to.status === "open") {
      const act = next.act === "quit" ? "quit" : null; // so that both sessions end
      await call("POST", `sessions/${to.id}/messages`, { text: next.text, act, id: `relayed-${passed}` });
      return true;
    }
  }
  return false;
}
