// Makes elements. A string always becomes a text node, so a listing or a message can never be markup.

export const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A link if the address is on the web. Any other, such as javascript:, leaves plain text. */
export function linked(text, address) {
  if (!/^https?:\/\//i.test(address)) return text;
  return html("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, text);
}

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const sentence = (text) => capitalised(text) + (/[.?!]$/.test(text) ? "" : ".");

/** Shows an error in `place`, or clears it. The same one is not announced twice. */
export function showError(place, error) {
  if (!error) place.replaceChildren();
  else if (place.textContent !== sentence(error.message)) {
    place.replaceChildren(html("p", { class: "alert", role: "alert" }, sentence(error.message)));
  }
}

/** Runs `work` unless it is already running. The button is not disabled, which would drop the keyboard's focus. */
export async function whileBusy(button, work) {
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  try {
    await work();
  } finally {
    button.ariaDisabled = null;
  }
}

/** Calls `work` with the form's fields, once at a time. */
export function onSubmit(form, work) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(form.querySelector("button:not([type=button])"), () => work(Object.fromEntries(new FormData(form))));
  });
}

/** Calls `take` with the files that are dropped on `zone`, or chosen with the input inside it. */
export function onFiles(zone, take) {
  const input = zone.querySelector("input");
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = ""; // so that the same file can be chosen again
    if (files.length) take(files);
  });
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("over");
    if (event.dataTransfer.files.length) take([...event.dataTransfer.files]);
  });
}
