// Calls to the reader, each with a time limit. The token lives in this tab's storage, which no other origin can read.

const QUICK_MS = 20_000;
// These may wait for the camera behind a whole enrolment, for a site's server, or for a large register.
const SLOW_MS = 6 * 60_000;
const TRANSFER_MS = 2 * 3600_000;

export class Failure extends Error {}
export class Silence extends Failure {}

let lifeline = new AbortController();

// Ends every request at once, so that none waits out its limit for a reader that is known to be gone.
export function giveUp() {
  lifeline.abort();
  lifeline = new AbortController();
}

async function send(method, path, { json, body = JSON.stringify(json), headers, limitMs, signal }, take) {
  const signals = [lifeline.signal, limitMs && AbortSignal.timeout(limitMs), signal].filter(Boolean);
  headers = { "Content-Type": "application/json", ...headers };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const lost = () => {
    const doubt = method === "POST" && path !== "/session" ? " It may or may not have done this." : "";
    throw new Silence(`The reader did not answer.${doubt}`);
  };
  const response = await fetch(path, { method, headers, body, signal: AbortSignal.any(signals) }).catch(lost);
  // Loading the page afresh leaves no name or picture behind, and the sign-in form then says why.
  if (response.status === 401 && path !== "/session") location.reload();
  if (!response.ok) throw new Failure((await response.json().catch(lost)).failure.message);
  return take(response, lost);
}

const asJson = (response, lost) => response.json().catch(lost);

export const standing = () => send("GET", "/session", { limitMs: QUICK_MS }, asJson);
export const call = (method, json = {}) => send("POST", `/api/${method}`, { json, limitMs: SLOW_MS }, asJson);
export const preview = () => send("POST", "/api/preview", { limitMs: QUICK_MS }, asJson);

export function read(method, query = {}) {
  const pairs = Object.entries(query).flatMap(([key, values]) =>
    [values]
      .flat()
      .filter(Boolean)
      .map((value) => [key, value]),
  );
  return send("GET", `/api/${method}?${new URLSearchParams(pairs)}`, { limitMs: QUICK_MS }, asJson);
}

export async function signIn(name, password) {
  sessionStorage.token = (
    await send("POST", "/session", { json: { name, password }, limitMs: QUICK_MS }, asJson)
  ).token;
}

export function signOut() {
  const asked = send("DELETE", "/session", { limitMs: 2000 }, () => {});
  sessionStorage.clear();
  asked.catch(() => {}).then(() => location.reload());
}

export async function download(kind, json, fileName) {
  const file = await send("POST", `/files/${kind}`, { json, limitMs: TRANSFER_MS }, (response, lost) =>
    response.blob().catch(lost),
  );
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), QUICK_MS);
}

export function restore(body, passphrase) {
  const headers = { "Content-Type": "application/octet-stream", Passphrase: encodeURIComponent(passphrase) };
  return send("POST", "/files/restore", { body, headers, limitMs: TRANSFER_MS }, asJson);
}

// An answer in lines: any progress, and then a result or a failure.
const inLines = (onProgress) => async (response, lost) => {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = ""; ;) {
    const { value, done } = await reader.read().catch(lost);
    if (done) lost();
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const { progress, result, failure } of lines.map((line) => JSON.parse(line))) {
      if (failure) throw new Failure(failure.message, { cause: failure });
      if (result) return result;
      onProgress(progress);
    }
  }
};

export const enrol = (json, onProgress) =>
  send("POST", "/api/enrol", { json, limitMs: 2 * SLOW_MS }, inLines(onProgress));
// It has no limit of its own: state.js gives up on it when it falls silent.
export const watch = (onState, signal) => send("GET", "/state", { signal }, inLines(onState));
