// The gateway's token. It travels in a header and never in a cookie, so no other site's request carries it.

const KEY = "haggler-token";
let asking = null;

export const token = () => sessionStorage.getItem(KEY) ?? "";

/** Resolves to whether a token was given. Calls that are refused together share one question. */
export function askForToken() {
  const dialog = document.getElementById("token-dialog");
  if (!dialog) return false;
  asking ??= new Promise((resolve) => {
    const form = dialog.querySelector("form");
    document.getElementById("token-refused").hidden = !token();
    form.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(KEY, form.elements.token.value.trim());
      form.reset();
      dialog.close("given");
    };
    dialog.onclose = () => {
      asking = null;
      resolve(dialog.returnValue === "given");
    };
    dialog.returnValue = "";
    dialog.showModal();
  });
  return asking;
}
