/** The lesson that is open. Each caption is a scene of its own, so Back and links work as anywhere. */
import { computed, effect, signal } from "@preact/signals";
import { ask, describe } from "../api/client";
import type { Schemas } from "../api/types";
import { BLANK, readScene, type Scene, writeScene } from "../model/scene";
import { EXAMPLE, notice, openScene, replaceScene } from "../state/history";
import { stepBack, stepForward } from "../state/player";
import { currentScene, scene } from "../state/scene";
import { at, sweep, veiled } from "../state/shown";
import { recall, remember } from "../state/storage";

type Lesson = Schemas["Lesson"];

const OWN_WORK = "backsweep.before-lesson";

const loaded = signal<Lesson | undefined>(undefined);

export const lesson = computed(() => (loaded.value?.id === scene.lesson.value ? loaded.value : undefined));
export const caption = computed(() => lesson.value?.captions[scene.caption.value]);

/** Whether the program is still the one that the caption's numbers are about. */
export const asWritten = computed(() => {
  const written: Partial<Scene> = { ...BLANK, ...(caption.value?.scene as Partial<Scene>) };
  const fields = ["source", "inputs", "mode", "direction", "seed", "bug", "dtype"] as const;
  return fields.every((field) => JSON.stringify(scene[field].value) === JSON.stringify(written[field]));
});

async function load(id: string): Promise<Lesson | undefined> {
  try {
    if (loaded.peek()?.id !== id) loaded.value = await ask<Lesson>(`lessons/${encodeURIComponent(id)}`);
    return loaded.peek();
  } catch (error) {
    notice.value = `The lesson could not be opened. ${describe(error)}`;
    return undefined;
  }
}

function open({ id, captions }: Lesson, index: number, go = openScene): void {
  const { notation, digits, present } = currentScene();
  const given = captions[index]?.scene as Partial<Scene> | undefined;
  if (given) go({ notation, digits, present, ...given, lesson: id, caption: index });
}

export function showCaption(index: number): void {
  if (lesson.value) open(lesson.value, index);
}

/** The step that a caption shows, if it differs from the scene on screen in nothing else. */
function stepOnThisSweep(index: number): number | undefined {
  const [here, there] = [caption.value, lesson.value?.captions[index]].map(
    (each) => each?.scene as Partial<Scene> | undefined,
  );
  const same = there && JSON.stringify({ ...here, step: 0 }) === JSON.stringify({ ...there, step: 0 });
  return same ? sweep.value?.locate(there.step ?? "start") : undefined;
}

/** Presenting a lesson, a clicker steps as far as the next caption, and then turns to it. */
export function clickForward(): void {
  const next = scene.caption.value + 1;
  const turns = scene.present.value && lesson.value?.captions[next] && !veiled.value;
  if (turns && (sweep.value?.nextStop(at.value) ?? 0) >= (stepOnThisSweep(next) ?? 0)) showCaption(next);
  else stepForward();
}

export function clickBack(): void {
  const index = scene.caption.value;
  const turns = scene.present.value && lesson.value && index > 0;
  if (turns && at.value <= (stepOnThisSweep(index) ?? 0)) showCaption(index - 1);
  else stepBack();
}

export async function startLesson(id: string): Promise<void> {
  if (!scene.lesson.value) remember(OWN_WORK, writeScene(currentScene()), "tab");
  const found = await load(id);
  if (found) open(found, 0);
}

/** Back to whatever was on screen before the lessons. */
export function leaveLesson(): void {
  const before = recall(OWN_WORK, "tab");
  openScene({ ...(before ? readScene(before).scene : EXAMPLE), present: scene.present.value });
}

/** A link may name a lesson, with a scene of its own or (`?lesson=neuron`) without. */
export function followLesson(): void {
  effect(() => {
    const id = scene.lesson.value;
    const bare = scene.source.peek() === EXAMPLE.source && scene.step.peek() === "start";
    if (id && loaded.peek()?.id !== id)
      void load(id).then((found) => found && bare && open(found, scene.caption.peek(), replaceScene));
  });
}
