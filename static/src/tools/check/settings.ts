/** The Check panel's choices, and the request that they make. */

import { isFlag, isText, keyOption, option } from "../../state/options";
import { programRequest } from "../../state/requests";
import { scene } from "../../state/scene";

export const VIEWS = { table: "Entries", curves: "Step size", mine: "My gradient" };

export const isStep = (given: unknown): boolean => typeof given === "number" && given >= 1e-15 && given <= 1;

export const view = keyOption("check.view", VIEWS, "table");
export const step = option("check.step", 1e-5, isStep);
export const freeDetached = option("check.free", false, isFlag);
export const claimedInput = option("check.input", "", isText);
export const claim = option("check.claim", "", isText);

/** The program and the seed that the graph shows. */
export function seededRequest(): object {
  const seed = scene.mode.value === "reverse" ? scene.seed.value : null;
  return { ...programRequest.value, seed };
}

/** The classic bugs are faults of the backward sweep, so forward mode sets them aside. */
export function checkedBug(): string | null {
  return (scene.mode.value === "reverse" && scene.bug.value) || null;
}

export function checkRequest(): object {
  return {
    ...seededRequest(),
    bug: checkedBug(),
    dtype: scene.dtype.value,
    step: step.value,
    free_detached: freeDetached.value,
  };
}
