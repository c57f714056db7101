/** The scene as signals, one per field, so that a change reaches only what reads it. */
import { batch, computed, type Signal, signal } from "@preact/signals";
import { BLANK, type Scene } from "../model/scene";

const KEYS = Object.keys(BLANK) as (keyof Scene)[];

export const scene = Object.fromEntries(KEYS.map((key) => [key, signal(BLANK[key])])) as {
  [Key in keyof Scene]: Signal<Scene[Key]>;
};

/** The classic bugs and the seed belong to the backward sweep, so forward mode sets them aside. */
export const activeBug = computed(() => (scene.mode.value === "reverse" && scene.bug.value) || undefined);
export const activeSeed = computed(() =>
  scene.mode.value === "reverse" ? (scene.seed.value ?? undefined) : undefined,
);

export function currentScene(): Scene {
  return Object.fromEntries(KEYS.map((key) => [key, scene[key].value])) as Scene;
}

export function changeScene(changes: Partial<Scene>): void {
  batch(() => {
    for (const key of KEYS) {
      if (changes[key] !== undefined) (scene[key] as Signal<unknown>).value = changes[key];
    }
  });
}

export function setOpen(id: string, open: boolean): void {
  const without = (ids: string[]) => ids.filter((each) => each !== id);
  const [opened, folded] = [without(scene.open.value), without(scene.folded.value)];
  changeScene(open ? { open: [...opened, id], folded } : { open: opened, folded: [...folded, id] });
}
