import type { JSX } from "preact";
import { BUGS } from "../model/bugs";
import { notice } from "../state/history";
import { jumpTo } from "../state/player";
import { offline, trouble, waiting } from "../state/requests";
import { scene } from "../state/scene";
import { shown, style } from "../state/shown";
import { IconButton } from "../widgets/Icon";

/** What the user should know about the graph that they are looking at. */
export function Banners({ embedded }: { embedded: boolean }): JSX.Element {
  return (
    <div class="banners" aria-live="polite">
      {notice.value && (
        <p class="banner warning">
          {notice.value}
          <IconButton icon="close" label="Dismiss" class="small" onClick={() => (notice.value = undefined)} />
        </p>
      )}
      {offline.value && (
        <p class="banner warning">
          The server cannot be reached. {shown.value && "This sweep still steps, and "}
          {shown.value ? "your" : "Your"} changes will show when it is back.
        </p>
      )}
      <BugBanner />
      {trouble.value && (embedded || scene.present.value) && (
        <p class="banner warning">{trouble.value.problem.detail}</p>
      )}
      {scene.seed.value !== null && scene.mode.value === "reverse" && (
        <p class="banner">
          The output has a chosen seed.
          <button type="button" class="link" onClick={() => (scene.seed.value = null)}>
            Reset
          </button>
        </p>
      )}
      {trouble.value && shown.value && <p class="banner late">Showing the last graph that worked.</p>}
      {waiting.value && !trouble.value && !offline.value && (
        <p class="banner late" aria-hidden="true">
          Working…
        </p>
      )}
      {shown.value?.view.crowded && (
        <p class="banner">There is no room to open more. Fold something first.</p>
      )}
      {scene.follow.value.length > 0 && (
        <p class="banner">
          Following {scene.follow.value.length === 1 ? "a cell" : `${scene.follow.value.length} cells`}.
          <button type="button" class="link" onClick={() => (scene.follow.value = [])}>
            Fold back
          </button>
        </p>
      )}
    </div>
  );
}

function BugBanner(): JSX.Element | null {
  const { bug } = style.value;
  if (!bug || !shown.value) return null;
  const wrong = shown.value.view.steps.findIndex((step) => step.wrong);
  return (
    <p class="banner bug">
      <b>Bug: {BUGS[bug].title}.</b>
      {wrong < 0 ? (
        "It does no harm in this graph."
      ) : (
        <button type="button" class="link" onClick={() => jumpTo(wrong + 1)}>
          First wrong step
        </button>
      )}
      <button type="button" class="link" onClick={() => (scene.bug.value = "")}>
        Fix it
      </button>
    </p>
  );
}
