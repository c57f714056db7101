import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { withNotation } from "../model/notation";
import { style } from "../state/shown";
import { classes } from "./classes";
import { dropSpares, typeset, typesetAsWritten } from "./typeset";

interface Props {
  tex: string;
  /** Set fractions and sums at full size. */
  large?: boolean;
  /** Leave out the MathML, where the same is said in words nearby. */
  silent?: boolean;
  /** Whether a person wrote it, and not the engine. */
  authored?: boolean;
  /** Whether it changes with every step. Steps take turns among a few forms, and the browser keeps the layout of each. */
  stepping?: boolean;
}

/** How many earlier forms are kept, and for how long after the last step. */
const SPARES = { count: 8, milliseconds: 250 };

export function Tex({ tex, large, silent, authored, stepping }: Props): JSX.Element {
  const element = useRef<HTMLSpanElement>(null);
  const written =
    (large ? "\\displaystyle " : "") + (tex.includes("\\adj{") ? withNotation(tex, style.value) : tex);
  useLayoutEffect(() => {
    const [place, output] = [element.current, silent ? "html" : "htmlAndMathml"] as const;
    if (!place) return;
    if (authored) typesetAsWritten(written, place, output);
    else typeset(written, place, output, stepping ? SPARES.count : 0);
    if (!stepping) return;
    const timer = setTimeout(() => dropSpares(place), SPARES.milliseconds);
    return () => clearTimeout(timer);
  }, [written, silent]);
  return <span class={classes("tex", { stepping })} ref={element} />;
}
