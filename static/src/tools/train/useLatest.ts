import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { ask, describe } from "../../api/client";

interface Latest<Answer> {
  key?: string;
  answer?: Answer;
  error?: string;
}

/**
 * Keep up with a body that changes faster than the server answers. `useAnswer` would wait for it
 * to settle, and so show nothing until a run ends; this asks again as each answer arrives.
 */
export function useLatest<Answer>(route: string, body: object): Latest<Answer> {
  const last = useSignal<Latest<Answer>>({});
  const asking = useRef(false);
  const key = JSON.stringify(body);
  useEffect(() => {
    if (asking.current || key === last.peek().key) return;
    asking.current = true;
    ask<Answer>(route, body)
      .then(
        (answer) => ({ answer }),
        (error) => ({ error: describe(error) }),
      )
      .then((result) => {
        asking.current = false;
        last.value = { key, ...result };
      });
  }, [key, last.value]);
  return last.value;
}
