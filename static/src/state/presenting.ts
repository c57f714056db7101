import { scene } from "./scene";
import { selectedId } from "./shown";

/** Full screen is a bonus: where the browser refuses it, presenting fills the window. */
export function setPresenting(on: boolean): void {
  scene.present.value = on;
  selectedId.value = undefined;
  if (on) document.documentElement.requestFullscreen?.().catch(() => {});
  else if (document.fullscreenElement) void document.exitFullscreen();
}

export function followFullScreen(): void {
  document.addEventListener("fullscreenchange", () => {
    if (!document.fullscreenElement) scene.present.value = false;
  });
}
