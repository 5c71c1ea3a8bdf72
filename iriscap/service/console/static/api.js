// Calls to the reader. The token lives in this tab's storage, which no other origin can read.

export class Failure extends Error {}

async function send(method, path, body, signal) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${sessionStorage.token}` };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal }).catch(unreachable);
  if (response.status === 401 && path !== "/session") leave();
  if (!response.ok) throw new Failure((await response.json().catch(unreachable)).failure.message);
  return response;
}

async function ask(...request) {
  return (await send(...request)).json().catch(unreachable);
}

function unreachable() {
  throw new Failure("The reader does not answer.");
}

// Loading the page afresh leaves no name or picture behind.
function leave() {
  sessionStorage.clear();
  location.reload();
}

export const standing = () => ask("GET", "/session");
export const read = (method, query = {}) => ask("GET", `/api/${method}?${new URLSearchParams(query)}`);
export const call = (method, args = {}) => ask("POST", `/api/${method}`, args);

export async function signIn(password) {
  sessionStorage.token = (await ask("POST", "/session", { password })).token;
}

export function signOut() {
  send("DELETE", "/session").finally(leave);
}

// A call that answers in lines. Aborting the signal ends it on the reader too.
export async function follow(method, args, onProgress, signal) {
  const response = await send("POST", `/api/${method}`, args, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = ""; ; ) {
    const { value, done } = await reader.read().catch(unreachable);
    if (done) unreachable();
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const { progress, result, failure } of lines.map((line) => JSON.parse(line))) {
      if (failure) throw new Failure(failure.message);
      if (result) return result;
      onProgress(progress);
    }
  }
}
