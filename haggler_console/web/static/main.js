// Starts the owner's page, and switches between its two views.

import { byId } from "./dom.js";
import { listBackends, startHaggling } from "./setup.js";
import { startSheets } from "./sheet.js";
import { startValuing } from "./value.js";

function showView() {
  const chosen = location.hash === "#haggle" ? "haggle" : "value";
  for (const name of ["value", "haggle"]) {
    byId(`view-${name}`).hidden = name !== chosen;
    byId(`tab-${name}`).ariaCurrent = name === chosen ? "page" : null;
  }
  if (chosen === "haggle") listBackends();
}

// A file dropped beside its target would replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
addEventListener("hashchange", showView);
showView();
startValuing();
startSheets();
startHaggling();
