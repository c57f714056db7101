/** What the rest of the page needs of training, whose own code loads only when it is asked for. */
import { signal } from "@preact/signals";
import { waiting } from "./requests";
import { scene } from "./scene";

export const trainingBegun = signal(false);

/** Press a button of the Train panel. The run is of the graph on screen, so that has to be current. */
export async function pressInTraining(button: "step" | "run"): Promise<void> {
  scene.panel.value = "train";
  const training = await import("../tools/train/run").catch(() => undefined);
  if (!training || waiting.value) return;
  if (button === "step") training.stepOnce();
  else if (training.running.value) training.pause();
  else training.start();
}
