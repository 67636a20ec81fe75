// The form that values one item.

import { call } from "./api.js";
import { byId, html, onFiles, onSubmit } from "./dom.js";
import { prefill } from "./setup.js";
import { empty, failed, loading, valued } from "./valuation.js";

const PHOTO_BYTES = 32 * 2 ** 20;
const PHOTO_TYPES = ["image/jpeg", "image/png", "image/webp"];

const form = byId("value-form");
const results = byId("valuation");
const photos = new Map(); // from each preview to its data URL
let market = null;

export async function startValuing() {
  results.replaceChildren(empty(null));
  const placeholder = results.firstChild;
  onFiles(byId("photo-drop"), addPhotos);
  form.addEventListener("paste", ({ clipboardData }) => addPhotos([...clipboardData.files]));
  onSubmit(form, value);
  placeholder.replaceWith(await describeMarket().then(empty, (error) => failed("The market is not available", error)));
}

async function describeMarket() {
  market = await call("GET", "market");
  byId("market").textContent = [`${market.listings.toLocaleString("en-US")} listings`, market.currency].filter(Boolean).join(" · ");
  const names = Object.keys(market.categories).filter(Boolean);
  form.elements.category.replaceChildren(new Option("Any", ""), ...names.map((name) => new Option(name)));
  return market;
}

async function value(fields) {
  const item = { ...fields, price: fields.price || null, photos: [...photos.values()] };
  results.replaceChildren(loading());
  try {
    const valuation = await call("POST", "value", item);
    results.replaceChildren(...valued(item, valuation, () => prefill(item, valuation)));
    if (!market) describeMarket().catch(() => {}); // it was down when the page opened
  } catch (error) {
    results.replaceChildren(failed("That could not be valued", error));
  }
  if (matchMedia("(max-width: 860px)").matches) results.focus(); // it is below the form
}

function addPhotos(files) {
  for (const file of files) {
    if (!PHOTO_TYPES.includes(file.type) || file.size > PHOTO_BYTES) {
      const error = new Error(`The file ${file.name} is not a JPEG, PNG or WebP photo of up to 32 MB`);
      results.replaceChildren(failed("That photo cannot be used", error));
      continue;
    }
    const reader = new FileReader();
    reader.onload = () => addPreview(file.name, reader.result);
    reader.readAsDataURL(file);
  }
}

function addPreview(name, src) {
  const note = () => (byId("photo-note").hidden = !photos.size || !market || Boolean(market.photo_encoder));
  const remove = () => {
    photos.delete(preview);
    preview.remove();
    note();
    byId("photo-drop").querySelector("input").focus();
  };
  const preview = html(
    "li",
    {},
    html("img", { src, alt: name }),
    html("button", { type: "button", "aria-label": `Remove ${name}`, click: remove }, "×"),
  );
  photos.set(preview, src);
  byId("photos").append(preview);
  note();
}
