// Talk to the station.

/** The path with those of `values` that are given as its query. */
export function address(path, values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));
  return `${query}` ? `${path}?${query}` : path;
}

async function request(path, options) {
  // A page that was opened with a password in its address may not fetch relative ones.
  const response = await fetch(location.origin + path, options).catch(() => {
    throw new Error("The station does not answer.");
  });
  const text = await response.text();
  const answer = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : null;
  if (!response.ok) throw new Error(answer?.detail ?? `The station answered with error ${response.status}.`);
  return answer;
}

export const get = (path, timeoutMs) => request(path, { signal: timeoutMs && AbortSignal.timeout(timeoutMs) });

export const send = (method, path, body) =>
  request(path, { method, headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

export const upload = (path, file) => request(path, { method: "POST", body: file });

/** Call `work` again and again, `pauseMs` after each turn has ended, until `signal` aborts. Hidden pages rest. */
export async function repeat(work, pauseMs, signal) {
  while (!signal?.aborted) {
    if (!document.hidden) await work().catch(console.warn);
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

/** Whether spreadsheets on this computer expect semicolons and decimal commas. */
export const decimalComma = (1.5).toLocaleString().includes(",");
