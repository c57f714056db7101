import katex, { type KatexOptions } from "katex";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { withNotation } from "../model/notation";
import { style } from "../state/shown";

/** Colour comes from classes, so that formulas follow the theme. Nothing else is trusted. */
const OPTIONS: KatexOptions = {
  throwOnError: false,
  strict: "ignore",
  trust: ({ command }) => command === "\\htmlClass",
  macros: {
    "\\value": "\\htmlClass{value}{#1}",
    "\\adjoint": "\\htmlClass{adjoint}{#1}",
    "\\local": "\\htmlClass{local}{#1}",
    "\\term": "\\htmlClass{term}{#1}",
    "\\result": "\\htmlClass{result}{\\mathbf{#1}}",
    "\\adds": "\\mathrel{{+}{=}}",
  },
};

interface Props {
  tex: string;
  /** Set fractions and sums at full size. */
  large?: boolean;
  /** Leave out the MathML, where the same is said in words nearby. */
  silent?: boolean;
}

export function Tex({ tex, large, silent }: Props): JSX.Element {
  const element = useRef<HTMLSpanElement>(null);
  const written =
    (large ? "\\displaystyle " : "") + (tex.includes("\\adj{") ? withNotation(tex, style.value) : tex);
  useLayoutEffect(() => {
    if (element.current)
      katex.render(written, element.current, { ...OPTIONS, output: silent ? "html" : "htmlAndMathml" });
  }, [written, silent]);
  return <span class="tex" ref={element} />;
}
