/** Links for others, who have their own screens and neither this page's draft nor its shelf. */
import { BLANK, bulkyFields, changedFields, differences, type Scene, writeScene } from "../model/scene";
import { lacking, linkTo } from "../state/history";
import { currentScene } from "../state/scene";
import { DRAFT } from "../state/surroundings";
import { caption, sceneOf } from "./state";

export function sharedScene(): Scene {
  const { lesson, caption, answered } = BLANK;
  const own = currentScene();
  return { ...own, present: false, ...(own.lesson === DRAFT && { lesson, caption, answered }) };
}

function wholeLink(page: string): string | undefined {
  const shared = sharedScene();
  return bulkyFields(shared).length ? undefined : linkTo(page, writeScene(shared));
}

/** A caption, and what has changed since. */
function captionLink(page: string): string | undefined {
  const shared = sharedScene();
  if (!caption.value || !shared.lesson) return undefined;
  const base = { ...BLANK, ...sceneOf(caption.value), lesson: shared.lesson, caption: shared.caption };
  // Training gives the same weights again, so the link has only its steps.
  const untrained = { ...shared, trained: null };
  const fields = changedFields(base, untrained);
  if (fields.includes("source") || bulkyFields(untrained).some((each) => fields.includes(each)))
    return undefined;
  const changed = differences(base, untrained);
  if (Object.values(changed).includes("null") || (shared.trained && shared.panel !== "train"))
    return undefined;
  const query = new URLSearchParams({ lesson: shared.lesson, caption: String(shared.caption), ...changed });
  if (shared.trained) query.set("until", String(shared.trained.steps));
  return new URL(`${page}?${query}`, location.href).href;
}

/** Undefined if the scene does not fit a link. Training again may not find the very weights, so it is no way out. */
export function sharedLink(page = "./"): string | undefined {
  return lacking.value
    ? undefined
    : (wholeLink(page) ?? (sharedScene().trained ? undefined : captionLink(page)));
}

/** The same scene in few letters, which scan from further away. */
export function shortLink(): string | undefined {
  return lacking.value ? undefined : (captionLink("./") ?? wholeLink("./"));
}
