/** The values that the user set by hand, which override those in the text. */
import { effect } from "@preact/signals";
import { ask, describe, Refusal } from "../api/client";
import type { Answer, Numbers } from "../api/types";
import { isAmbiguous, parse } from "../model/numbers";
import { scene } from "./scene";
import { shown } from "./shown";

export function setInput(name: string, value: Numbers): void {
  scene.inputs.value = { ...scene.inputs.value, [name]: value };
}

export function resetInputs(names: string[]): void {
  scene.inputs.value = Object.fromEntries(
    Object.entries(scene.inputs.value).filter(([name]) => !names.includes(name)),
  );
}

/** A typed number, or why it is none. The server reads formulas such as `pi/4`. */
export async function readNumber(text: string): Promise<number | string> {
  if (isAmbiguous(text))
    return `Write ${text.replace(",", "")} or ${text.replace(",", ".")}: the comma could mean either.`;
  const plain = parse(text);
  if (plain !== undefined) return plain;
  // In a call such as pow(2,3), a comma parts the arguments.
  const source = `(${/\w\(/.test(text) ? text : text.replace(/(\d),(\d)/g, "$1.$2")})`;
  const answer = await ask<Answer>("graph", { source, include: [] }).catch((error: Error) => error);
  if (answer instanceof Error && !(answer instanceof Refusal))
    return `${describe(answer)} Type a plain number.`;
  if (!(answer instanceof Error) && typeof answer.value === "number" && !Object.keys(answer.inputs).length)
    return answer.value;
  return "That is not a number. Try 0.5, 1e-3 or pi/4.";
}

let written: Map<string, string | undefined> | undefined;

/** The next answer is about a new scene, whose values are meant as they stand. */
export function forgetWrittenInputs(): void {
  written = undefined;
}

/** Typing a new value for an input into the text takes over from its slider. */
export function preferTypedInputs(): void {
  effect(() => {
    if (!shown.value || shown.value.source !== scene.source.peek()) return;
    const { source, view } = shown.value;
    const before = written;
    written = new Map(
      view.inputs.map((each) => [each.name.text, each.written && source.slice(...each.written)]),
    );
    const retyped = [...written]
      .filter(([name, text]) => before && text && text !== before.get(name) && name in scene.inputs.peek())
      .map(([name]) => name);
    if (retyped.length) resetInputs(retyped);
  });
}

/** A program that replaces the whole text means its own values, even where it shares a line with the last. */
export function distrustSetInputs(): void {
  written = new Map();
  // Trained weights belong to the text that made them, and would make an array of any name like theirs.
  const made = shown.value?.view.inputs.filter(
    ({ name, shape, written }) => written && shape.length && name.text in scene.inputs.value,
  );
  if (made?.length) resetInputs(made.map(({ name }) => name.text));
}
