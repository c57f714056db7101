/** The lesson that is open. Each caption is a scene of its own, so Back and links work as anywhere. */
import { computed, effect, signal } from "@preact/signals";
import { ask, describe } from "../api/client";
import type { Schemas } from "../api/types";
import { BLANK, readScene, type Scene, writeScene } from "../model/scene";
import { EXAMPLE, notice, openScene, replaceScene } from "../state/history";
import { stepBack, stepForward } from "../state/player";
import { currentScene, scene } from "../state/scene";
import { at, revealed, sweep, veiled } from "../state/shown";
import { recall, remember } from "../state/storage";
import { pressInTraining, trainingBegun } from "../state/training";

type Lesson = Schemas["Lesson"];

const OWN_WORK = "backsweep.before-lesson";

const loaded = signal<Lesson | undefined>(undefined);

export const lesson = computed(() => (loaded.value?.id === scene.lesson.value ? loaded.value : undefined));
export const caption = computed(() => lesson.value?.captions[scene.caption.value]);

/** The caption whose answer has been asked for. */
export const answered = signal<object | undefined>(undefined);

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
  const { notation, digits, present, ask } = currentScene();
  const given = captions[index]?.scene as Partial<Scene> | undefined;
  // Questions that the user switched on stay on, and a caption's own end with it.
  const own = caption.peek()?.scene.ask ? "" : ask;
  if (given) go({ notation, digits, present, ask: own, ...given, lesson: id, caption: index });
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

/** Whether the sweep has moved on from the step that the caption is about. */
export const passed = computed(() => at.value > (stepOnThisSweep(scene.caption.value) ?? 0));

/** Presenting a lesson, a clicker does whatever comes next: a step, training, an answer or a turn. */
export function clickForward(): void {
  const current = caption.value;
  if (!scene.present.value || !current) {
    stepForward();
    return;
  }
  const next = scene.caption.value + 1;
  const unanswered = current.answer && answered.value !== current;
  // A question, and a lesson's last caption, are followed by the rest of their sweep.
  const finishes = unanswered || !lesson.value?.captions[next];
  const until = stepOnThisSweep(next) ?? (finishes ? (sweep.value?.length ?? 0) : 0);
  if (revealed.value < until || veiled.value) {
    stepForward();
    // The next caption is about this step, so it comes with it.
    if (revealed.value >= until && until > 0 && !unanswered) showCaption(next);
  } else if (current.press && !trainingBegun.value) void pressInTraining(current.press);
  else if (unanswered) answered.value = current;
  else if (lesson.value?.captions[next] || lesson.value?.next) goOn();
}

/** To the next caption, or else the next lesson, or else out. */
export function goOn(): void {
  const next = scene.caption.value + 1;
  if (lesson.value?.captions[next]) showCaption(next);
  else if (lesson.value?.next) void startLesson(lesson.value.next);
  else leaveLesson();
}

export function clickBack(): void {
  const index = scene.caption.value;
  const turns = scene.present.value && lesson.value && index > 0;
  if (!turns || passed.value) {
    stepBack();
    return;
  }
  // On one sweep, going back is one step too.
  const step = sweep.value?.positionAt(
    Math.max(sweep.value.previousStop(at.value), stepOnThisSweep(index - 1) ?? 0),
  );
  const stays = stepOnThisSweep(index - 1) !== undefined;
  showCaption(index - 1);
  if (stays && step) scene.step.value = step;
}

export async function startLesson(id: string): Promise<void> {
  if (!scene.lesson.value) remember(OWN_WORK, writeScene(currentScene()), "tab");
  if (caption.value?.scene.ask) scene.ask.value = "";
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
