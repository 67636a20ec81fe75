// The form that values a spreadsheet.

import { request } from "./api.js";
import { byId, html, onFiles, onSubmit, showError } from "./dom.js";

const SHEET_BYTES = 16 * 2 ** 20;

const form = byId("sheet-form");
const status = byId("sheet-status");
let file = null;
let download = "";

export function startSheets() {
  onSubmit(form, upload);
  onFiles(byId("sheet-drop"), ([chosen]) => {
    file = chosen;
    byId("sheet-again").disabled = false;
    form.requestSubmit();
  });
}

async function upload() {
  const body = new FormData(form);
  body.append("file", file);
  status.replaceChildren(html("p", { class: "working" }, `Valuing ${file.name}…`));
  try {
    if (file.size > SHEET_BYTES) throw new Error(`${file.name} is over the limit of 16 MB`);
    const response = await request("POST", "value/file", body);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const [rows, failed] = ["Rows", "Failed"].map((what) => Number(response.headers.get(`Haggler-${what}`)));
    URL.revokeObjectURL(download);
    download = URL.createObjectURL(await response.blob());
    const outcome = `Valued ${(rows - failed).toLocaleString("en-US")} of ${rows.toLocaleString("en-US")} ${rows === 1 ? "row" : "rows"}.`;
    status.replaceChildren(
      html("p", {}, outcome, failed > 0 && " The note column says what is wrong with the rest."),
      html("a", { class: "button primary", href: download, download: name }, `Download ${name}`),
    );
  } catch (error) {
    showError(status, new Error(`Not valued: ${error.message}`));
    if (error.message.includes("the option")) byId("sheet-options").open = true;
  }
}
