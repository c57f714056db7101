import type { JSX } from "preact";
import { focusSpan, shown } from "../state/shown";
import { Shrink } from "../widgets/Shrink";
import { Tex } from "../widgets/Tex";

const LONGEST_TOGETHER = 160;
const LONGEST_LINE = 1500;

/** The program on one line: all of it if it is short, and else the line that the sweep is in. */
export function Formula(): JSX.Element {
  const lines = shown.value?.view.reading.filter((line) => !line.is_data) ?? [];
  const offset = focusSpan.value?.[0] ?? -1;
  const together = lines.map((line) => line.tex).join(",\\qquad ");
  const short = together.length <= LONGEST_TOGETHER && lines.every((line) => !line.indent);
  const current = lines.findLast(({ span }) => span[0] <= offset && offset < span[1]) ?? lines.at(-1);
  const tex = short ? together : (current?.tex ?? "");
  return <Shrink class="formula">{tex.length <= LONGEST_LINE && <Tex tex={tex} />}</Shrink>;
}
