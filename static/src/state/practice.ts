/** A practice run: the question that is open, and the score so far. */
import { batch, computed, signal } from "@preact/signals";
import { readinessAt, slipIn } from "../model/practice";
import { scene } from "./scene";
import { at, style, sweep, veiled, veiledStep } from "./shown";

/** "Which node is ready?" comes up at most once in this many steps. */
const STEPS_BETWEEN_ORDER_QUESTIONS = 4;

export const practising = computed(() => scene.ask.value === "practice");

/** Practice marks answers right and wrong, which it cannot do against a faulty sweep. */
export const suspended = computed(() => practising.value && Boolean(style.value.bug));

const remark = signal<{ at: number; right: boolean; text: string } | undefined>(undefined);
export const feedback = computed(() => (remark.value?.at === at.value ? remark.value : undefined));

/** Per question, whether the first answer was right. */
export const score = signal<Record<string, boolean>>({});

const order = signal({ at: -STEPS_BETWEEN_ORDER_QUESTIONS, open: false });

export const orderQuestion = computed(() => {
  const open = practising.value && !suspended.value && order.value.open && order.value.at === at.value;
  return open && sweep.value ? readinessAt(sweep.value, at.value) : undefined;
});

export function restartPractice(): void {
  batch(() => {
    score.value = {};
    remark.value = undefined;
    order.value = { at: -STEPS_BETWEEN_ORDER_QUESTIONS, open: false };
  });
}

function mark(question: string, right: boolean, text: string): void {
  score.value = { [`${question} ${at.value}`]: right, ...score.value };
  remark.value = { at: at.value, right, text };
}

/** Called before each step forward. True if a question takes the place of that step. */
export function holdsForQuestion(): boolean {
  if (!practising.value || suspended.value || !sweep.value) return false;
  if (veiled.value) {
    mark("number", false, "Here it is.");
    return false;
  }
  const due = Math.abs(at.value - order.value.at) >= STEPS_BETWEEN_ORDER_QUESTIONS;
  const asks = due && readinessAt(sweep.value, at.value) !== undefined;
  order.value = { at: asks ? at.value : order.value.at, open: asks };
  if (asks) remark.value = undefined;
  return asks;
}

export function answerNumber(given: number, typed: string): void {
  if (!sweep.value) return;
  const slip = slipIn(sweep.value, at.value, given, typed);
  batch(() => {
    mark("number", !slip, slip ?? "Right.");
    if (!slip) veiledStep.value = undefined;
  });
}

export function answerOrder(box: number): void {
  const [question, shown] = [orderQuestion.value, sweep.value];
  const next = shown?.step(at.value + 1);
  if (!question || !shown || !next) return;
  const [name, own] = [box, next.box].map((each) => shown.view.boxes[each].name.text);
  const right = question.ready.includes(box);
  const lacks =
    next.kind === "push"
      ? "its adjoint is not final, as a consumer has yet to push"
      : "one of its operands has no value yet";
  const praise =
    box === next.box
      ? `Right: ${name} is ready.`
      : `Right: ${name} is ready. So is ${own}, which this sweep takes first.`;
  batch(() => {
    mark("order", right, right ? praise : `${name} is not ready: ${lacks}.`);
    if (right) order.value = { at: at.value, open: false };
  });
}

export function refuseAnswer(text: string): void {
  remark.value = { at: at.value, right: false, text };
}
