/** What to train, and how. The choices live in the scene, so links and lessons carry them. */
import { computed } from "@preact/signals";
import type { Variable } from "../../api/types";
import { isFlag, keyOption, option, type Setting } from "../../state/options";
import { activeBug, scene } from "../../state/scene";
import { shown } from "../../state/shown";
import { drawnProgram, roles } from "./roles";

export const OPTIMIZERS = {
  sgd: "SGD",
  momentum: "Momentum",
  adam: "Adam",
  adamw: "AdamW",
  rmsprop: "RMSprop",
  adagrad: "Adagrad",
};
export const PICTURES = { update: "Update", surface: "Loss surface", fit: "Fit to data" };
export const MOST_STEPS = 100_000;

export const isRate = (given: unknown): boolean => Number.isFinite(given) && Number(given) >= 0;
export const isStepCount = (given: unknown): boolean =>
  Number.isInteger(given) && Number(given) >= 1 && Number(given) <= MOST_STEPS;

export const rate = option("learning_rate", 0.1, isRate);
export const steps = option("steps", 100, isStepCount);
export const optimizer = keyOption("optimizer", OPTIMIZERS, "sgd");
export const picture = keyOption("picture", PICTURES, "update");
const named = option<string[] | undefined>("parameters", undefined, Array.isArray);
const forgetful = option("forget_zeroing", false, isFlag);

/** The scene's `no_zeroing` bug is the same fault, so the switch shows it and clears it too. */
export const forgetsToZero: Setting<boolean> = {
  get value() {
    return forgetful.value || activeBug.value === "no_zeroing";
  },
  set value(forgets) {
    forgetful.value = forgets;
    if (!forgets && scene.bug.value === "no_zeroing") scene.bug.value = "";
  },
};

export const candidates = computed(
  () => shown.value?.view.inputs.filter((input) => !input.setting && !input.constant) ?? [],
);

/** The inputs that were chosen, or else those that the server finds to be the loss's parameters. */
export const parameters = computed<Variable[]>(() => {
  const [all, names] = [candidates.value, named.value];
  const chosen = all.filter(({ name }) => names?.includes(name.text));
  if (chosen.length || names?.length === 0) return chosen;
  return all.filter(({ name }) => roles.value?.[name.text] === "parameter");
});

export function setTrained(name: string, trained: boolean): void {
  const others = parameters.value.map((each) => each.name.text).filter((each) => each !== name);
  named.value = trained ? [...others, name] : others;
}

/** The loss, and the inputs that it is lowered by. */
export const objective = computed(() => ({
  ...drawnProgram.value,
  wrt: parameters.value.map(({ name }) => name.text),
}));

/** All that decides a run, but for where it starts and how long it goes on. */
export const recipe = computed(() => ({
  ...objective.value,
  learning_rate: rate.value,
  optimizer: optimizer.value,
  bug: activeBug.value,
  zero_gradients: !forgetsToZero.value,
}));
