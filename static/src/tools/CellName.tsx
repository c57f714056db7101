import type { JSX } from "preact";
import { shown } from "../state/shown";
import { Tex } from "../widgets/Tex";

/** An input or the output, or one of its cells. */
export interface Cell {
  name: string;
  index: number[];
}

export function cellText({ name, index }: Cell): string {
  return index.length ? `${name}[${index.join(", ")}]` : name;
}

/** A cell's name, set as the graph sets it. */
export function CellName({ name, index }: Cell): JSX.Element {
  const view = shown.value?.view;
  const tex = view && [...view.inputs, view.output].find((each) => each.name.text === name)?.name.tex;
  if (!tex) return <>{cellText({ name, index })}</>;
  return (
    <>
      <span class="visually-hidden">{cellText({ name, index })}</span>
      <Tex silent tex={index.length ? `${tex}[${index.join(",")}]` : tex} />
    </>
  );
}
