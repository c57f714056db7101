import { type ComponentChild, Fragment, type JSX } from "preact";
import { useRef } from "preact/hooks";

/**
 * The shapes that are in view. Through a pan each keeps its elements. After a jump, when none of them is
 * left in view, the newcomers take those elements over, which is quicker than making their own.
 */
export function InView({
  shapes,
  shows,
}: {
  shapes: ComponentChild[];
  shows: (index: number) => boolean;
}): JSX.Element {
  const shown = [...shapes.keys()].filter(shows);
  const last = useRef({ shown, origin: 0 }).current;
  if (!shown.some((index) => last.shown.includes(index))) last.origin = shown[0];
  last.shown = shown;
  return (
    <g>
      {shown.map((index) => (
        <Fragment key={index - last.origin}>{shapes[index]}</Fragment>
      ))}
    </g>
  );
}
