import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { ask, describe } from "../api/client";

const SETTLE_MILLISECONDS = 120;

export interface Asked<Answer> {
  /** The answer to the last request that got one. */
  answer?: Answer;
  error?: string;
  /** Whether `answer` and `error` are about an older request. */
  stale: boolean;
}

/** Ask a route again whenever the body changes. An undefined body asks nothing. */
export function useAnswer<Answer>(route: string, body: object | undefined): Asked<Answer> {
  const last = useSignal<{ key?: string; answer?: Answer; error?: string }>({});
  const key = body && route + JSON.stringify(body);
  useEffect(() => {
    if (!body) return;
    const abandon = new AbortController();
    const timer = setTimeout(
      () =>
        ask<Answer>(route, body, abandon.signal).then(
          (answer) => (last.value = { key, answer }),
          (error) => {
            if (!abandon.signal.aborted) last.value = { key, error: describe(error) };
          },
        ),
      last.peek().key ? SETTLE_MILLISECONDS : 0,
    );
    return () => {
      clearTimeout(timer);
      abandon.abort();
    };
  }, [key]);
  return body
    ? { answer: last.value.answer, error: last.value.error, stale: last.value.key !== key }
    : { stale: false };
}
