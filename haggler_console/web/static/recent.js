// The negotiations that this browser started. A session's id is its owner's credential, so it is kept out of the
// address bar, from which it could be sent to the other party by mistake.

const RECENT = "haggler-recent";
const CURRENT = "haggler-current";
const MOST = 20;

export const recent = () => JSON.parse(localStorage.getItem(RECENT)) ?? [];

export const current = () => JSON.parse(sessionStorage.getItem(CURRENT));

export function forget(entry) {
  localStorage.setItem(RECENT, JSON.stringify(recent().filter(({ id }) => id !== entry.id)));
}

export function setCurrent(entry) {
  sessionStorage.setItem(CURRENT, JSON.stringify(entry));
  if (!entry) return;
  forget(entry);
  localStorage.setItem(RECENT, JSON.stringify([entry, ...recent()].slice(0, MOST)));
}
