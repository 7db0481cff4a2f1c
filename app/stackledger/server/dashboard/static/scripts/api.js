// Calls to /v1. The browser adds the session cookie.

export class Problem extends Error {
  constructor(members) {
    super(members.detail);
    this.members = members;
  }
}

export async function call(method, url, body) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await fetch(url, {
    method,
    headers: isJson ? { "Content-Type": "application/json" } : {},
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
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
