import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { ask, describe } from "../api/client";
import type { Schemas } from "../api/types";
import { onceSettled } from "../state/leaving";
import { scene } from "../state/scene";
import { composing } from "../state/surroundings";
import { closeMenus, Menu } from "../widgets/Menu";
import { startLesson } from "./state";

type Entry = Schemas["LessonEntry"];

const gallery = signal<Entry[] | string>([]);

async function loadGallery(): Promise<void> {
  if (typeof gallery.value === "string" || !gallery.value.length)
    gallery.value = await ask<Entry[]>("lessons").catch(describe);
}

export function LessonMenu(): JSX.Element {
  const entries = typeof gallery.value === "string" ? [] : gallery.value;
  const choose = (id: string) => {
    closeMenus();
    onceSettled(() => startLesson(id));
  };
  const compose = () => {
    closeMenus();
    composing.value = true;
  };
  return (
    <Menu label="Lessons" onOpen={loadGallery}>
      <div class="gallery">
        <p class="make">
          <button type="button" onClick={compose}>
            Make a lesson
          </button>
          <span class="aside">From your own scenes, a lesson file, or a copy of the open lesson.</span>
        </p>
        {typeof gallery.value === "string" && <p class="message warning">{gallery.value}</p>}
        {[...new Set(entries.map((entry) => entry.shelf))].map((shelf) => (
          <section key={shelf}>
            <h2>{shelf}</h2>
            <ol>
              {entries
                .filter((entry) => entry.shelf === shelf)
                .map(({ id, title, summary, credit }) => (
                  <li key={id}>
                    <button type="button" aria-current={id === scene.lesson.value} onClick={() => choose(id)}>
                      <b>{title}</b>
                      <span class="aside">{credit ?? summary}</span>
                    </button>
                  </li>
                ))}
            </ol>
          </section>
        ))}
      </div>
    </Menu>
  );
}
