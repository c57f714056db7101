import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { askPatiently, describe } from "../../api/client";
import { abridged } from "../../api/large";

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
  const abandon = useRef(new AbortController()).current;
  useEffect(() => () => abandon.abort(), []);
  const key = abridged(body);
  useEffect(() => {
    if (asking.current || key === last.peek().key) return;
    asking.current = true;
    askPatiently<Answer>(route, body, abandon.signal, (error) => (last.value = { error: describe(error) }))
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
