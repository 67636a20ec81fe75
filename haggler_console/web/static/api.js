// Calls to the gateway. A failure is thrown as an Error whose message can be shown as it is.

import { askForToken, token } from "./token.js";

/** The response. `body` is a FormData, or a value to send as JSON. */
export async function request(method, path, body) {
  for (;;) {
    const sent = token();
    const headers = sent && !path.startsWith("guest/") ? { Authorization: `Bearer ${sent}` } : {};
    const isJson = body !== undefined && !(body instanceof FormData);
    if (isJson) headers["Content-Type"] = "application/json";
    const options = { method, headers, body: isJson ? JSON.stringify(body) : body };
    const response = await fetch(`v1/${path}`, options).catch(() => {
      throw new Error("Haggler cannot be reached. Is it still running?");
    });
    if (response.ok) return response;
    if (response.status === 401 && (sent !== token() || (await askForToken()))) continue;
    const { error } = await response.json().catch(() => ({}));
    throw Object.assign(new Error(error ?? `The server answered ${response.status}.`), { status: response.status });
  }
}

export async function call(method, path, body) {
  const response = await request(method, path, body);
  return response.status === 204 ? null : response.json();
}
