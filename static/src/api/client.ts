import type { Problem } from "./types";

const MOST_TRIES = 5;

/** The server answered, and said what is wrong. */
export class Refusal extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

/** Any failure as a sentence for the user. */
export function describe(error: unknown): string {
  if (!(error instanceof Refusal)) return "The server cannot be reached.";
  return [error.problem.detail, error.problem.hint].filter(Boolean).join(" ");
}

/** GET without a body and POST with one. A busy server is asked again when it says to. */
export async function send(route: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
  const post = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  for (let tries = 1; ; tries++) {
    const response = await fetch(`api/v1/${route}`, { ...(body === undefined ? {} : post), signal });
    if (response.ok) return response;
    if (response.status === 503 && tries < MOST_TRIES) {
      // The jitter keeps a whole class from coming back in the same instant.
      const seconds = Number(response.headers.get("Retry-After")) || 1;
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000 * (1 + Math.random() / 2)));
    } else if (response.headers.get("Content-Type")?.includes("problem+json")) {
      throw new Refusal(await response.json());
    } else {
      throw new Error(`HTTP ${response.status}`);
    }
  }
}

export async function ask<Answer>(route: string, body?: unknown, signal?: AbortSignal): Promise<Answer> {
  return (await send(route, body, signal)).json();
}
