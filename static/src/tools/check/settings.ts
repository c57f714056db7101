/** The Check panel's choices, and the request that they make. */

import { isFlag, isText, keyOption, option } from "../../state/options";
import { programRequest } from "../../state/requests";
import { activeBug, activeSeed, scene } from "../../state/scene";

export const VIEWS = { table: "Entries", curves: "Step size", mine: "My gradient" };

export const isStep = (given: unknown): boolean => typeof given === "number" && given >= 1e-15 && given <= 1;

export const view = keyOption("check.view", VIEWS, "table");
export const step = option("check.step", 1e-5, isStep);
export const freeDetached = option("check.free", false, isFlag);
export const claimedInput = option("check.input", "", isText);
export const claim = option("check.claim", "", isText);

/** The program and the seed that the graph shows. */
export function seededRequest(): object {
  return { ...programRequest.value, seed: activeSeed.value };
}

export function checkRequest(): object {
  return {
    ...seededRequest(),
    bug: activeBug.value,
    dtype: scene.dtype.value,
    step: step.value,
    free_detached: freeDetached.value,
  };
}
