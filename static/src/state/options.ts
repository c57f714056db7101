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

export const isText = (given: unknown): boolean => typeof given === "string";
export const isFlag = (given: unknown): boolean => typeof given === "boolean";

/** A choice among the keys of a table. */
export function keyOption<Table extends object>(
  name: string,
  table: Table,
  initial: keyof Table,
): Setting<keyof Table> {
  return option(name, initial, (given) => typeof given === "string" && Object.hasOwn(table, given));
}

export const POLICIES = { inference: "Inference", training: "Training", checkpoint: "Checkpoints" };

/** The memory panel's choices, which change the sweep itself. A segment of 0 leaves it to the server. */
export const policy = keyOption("policy", POLICIES, "training");
export const isSegment = (given: unknown): boolean =>
  Number.isInteger(given) && 1 <= Number(given) && Number(given) <= 1e6;
export const segment = option("segment", 0, isSegment);
