/** What the browser keeps for us. Storage throws in a sandboxed frame, and is never worth failing for. */

export function recall(key: string): string | undefined {
  try {
    return localStorage.getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(key: string, value: string): void {
  try {
    localStorage.setItem(key, value);
  } catch {
    // The page then forgets it on reloading.
  }
}
