import { signal } from "@preact/signals";

/** What the rest of the page knows of training, whose own code loads only when it is asked for. */
export const trainingBegun = signal(false);

/** Where a run is a recording, the only iterations that can be opened. */
export const recordedIterations = signal<number[] | undefined>(undefined);

/** The same for the passes of a text's own loop. */
export const recordedPasses = signal<number[] | undefined>(undefined);

/** The last pass of a text's own loop, once a run has found it. */
export const endOfLoop = signal<number | undefined>(undefined);

/** Whether a press has yet to show its first result. */
export const trainingAwaited = signal(false);

/** A button of the Train panel. A number trains for that many steps. */
export type Press = "step" | "run" | number;
