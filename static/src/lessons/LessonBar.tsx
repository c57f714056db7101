import type { JSX } from "preact";
import { onceSettled } from "../state/leaving";
import { trouble } from "../state/requests";
import { scene } from "../state/scene";
import { edition } from "../state/surroundings";
import { pressInTraining } from "../tools/train/press";
import { classes } from "../widgets/classes";
import { IconButton } from "../widgets/Icon";
import { passed } from "./clicker";
import { Marked } from "./Marked";
import { asWritten, caption, goOn, leaveLesson, lesson, showCaption } from "./state";

export function LessonBar(): JSX.Element | null {
  const [open, current, index] = [lesson.value, caption.value, scene.caption.value];
  if (!open || !current) return null;
  const last = index === open.captions.length - 1;
  const { next } = open;
  const canLeave = edition.value === "page";
  // On a phone the panel is below the graph, and out of sight.
  const toPanel = () => {
    document.querySelector(".tool")?.scrollIntoView({ block: "end" });
    if (current.press) void pressInTraining(current.press);
  };
  return (
    <section class="lesson" aria-label="Lesson">
      <header>
        <h2>{open.title}</h2>
        <span class="aside">
          {index + 1} of {open.captions.length}
          {open.credit && ` · ${open.credit}`}
        </span>
        {(!asWritten.value || (edition.value === "handout" && trouble.value)) && (
          <button type="button" class="link" onClick={() => showCaption(index)}>
            Restore the caption's numbers
          </button>
        )}
      </header>
      <p class={classes("", { passed: passed.value })} aria-live="polite">
        <Marked text={current.text} />{" "}
        {current.answer &&
          (scene.answered.value ? (
            <span class="answer">
              <Marked text={current.answer} />
            </span>
          ) : (
            <button type="button" class="link" onClick={() => (scene.answered.value = true)}>
              Show the answer
            </button>
          ))}
      </p>
      <nav aria-label="Captions">
        {scene.panel.value && (
          <button type="button" class="link narrow-only" onClick={toPanel}>
            {current.press ? `${current.press === "run" ? "Run" : "Step"}, and watch` : "See the panel"}
          </button>
        )}
        <button
          type="button"
          disabled={index === 0}
          onClick={() => onceSettled(() => showCaption(index - 1))}
        >
          Previous
        </button>
        <button
          type="button"
          class="primary"
          disabled={last && !next && !canLeave}
          onClick={() => onceSettled(goOn)}
        >
          {last ? (next ? "Next lesson" : "Finish") : "Continue"}
        </button>
      </nav>
      {canLeave && (
        <IconButton
          icon="close"
          label="Leave the lesson"
          class="small"
          onClick={() => onceSettled(leaveLesson)}
        />
      )}
    </section>
  );
}
