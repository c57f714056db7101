import { scene } from "./scene";

/** Something with a `value` to read and set, as a signal has. */
export interface Setting<Value> {
  value: Value;
}

/** One of a tool's choices, kept in the scene so that links and lessons carry it. */
export function option<Value>(
  name: string,
  initial: Value,
  valid: (given: unknown) => boolean,
): Setting<Value> {
  return {
    get value() {
      const given = scene.options.value[name];
      return valid(given) ? (given as Value) : initial;
    },
    set value(next) {
      scene.options.value = { ...scene.options.value, [name]: next };
    },
  };
}

const POLICIES = ["inference", "training", "checkpoint"] as const;

/** The memory panel's choices, which change the sweep itself. A segment of 0 leaves it to the server. */
export const policy = option<(typeof POLICIES)[number]>("policy", "training", (given) =>
  POLICIES.some((each) => each === given),
);
export const segment = option(
  "segment",
  0,
  (given) => Number.isInteger(given) && 0 <= Number(given) && Number(given) <= 1e6,
);
