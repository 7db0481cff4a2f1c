// Calls to /v1. The browser adds the session cookie.

export class Problem extends Error {
  constructor(members) {
    super(members.detail);
    this.members = members;
  }
}

const PROGRESS_LINES = "application/x-ndjson";

// `watch` has a `signal` that cancels the work, and `show`, which is told how far it has come.
export async function call(method, url, body, watch) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await fetch(url, {
    method,
    headers: { ...(isJson && { "Content-Type": "application/json" }), ...(watch && { Accept: PROGRESS_LINES }) },
    signal: watch?.signal,
    body: isJson ? JSON.stringify(body) : body,
  }).then((first) => afterProgress(first, watch)).catch(() => {
    if (watch?.signal.aborted) throw new Problem({ title: "Cancelled", detail: "It was stopped before it finished." });
    throw new Problem({
      title: "The service did not answer",
      detail: "Check the connection and try again. If a chosen file has changed, choose it again.",
    });
  });
  // A proxy in between may answer with a page of its own.
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Problem({
    title: "The request failed",
    detail: `The answer had status ${response.status}.`,
    ...answer,
  });
}

async function afterProgress(response, watch) {
  if (response.headers.get("Content-Type") !== PROGRESS_LINES) return response;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (pending + piece.value).split("\n");
    pending = lines.pop();
    for (const news of lines.map((line) => JSON.parse(line))) {
      if (news.status) return Response.json(news.body, { status: news.status });
      watch.show(news.progress);
    }
  }
  throw new Error("The answer ended early.");
}
