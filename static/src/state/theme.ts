/** Light or dark: the system's choice until the user makes one. It belongs to the device, not the link. */
import { effect, signal } from "@preact/signals";

const KEY = "backsweep.theme";

/** Storage throws in a sandboxed frame, and the theme is not worth failing for. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

const system = matchMedia("(prefers-color-scheme: dark)");
const chosen = () => withStorage((storage) => storage.getItem(KEY));

export const dark = signal(chosen() ? chosen() === "dark" : system.matches);

export function toggleTheme(): void {
  dark.value = !dark.value;
  withStorage((storage) => storage.setItem(KEY, dark.value ? "dark" : "light"));
}

export function followTheme(): void {
  system.addEventListener("change", () => {
    if (!chosen()) dark.value = system.matches;
  });
  effect(() => {
    document.documentElement.dataset.theme = dark.value ? "dark" : "light";
  });
}
