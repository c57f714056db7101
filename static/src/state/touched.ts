import { signal } from "@preact/signals";

/** The input whose slider the user is at, with that slider and its range. */
export const touched = signal<{ name: string; slider: HTMLElement; reach: number } | undefined>(undefined);
