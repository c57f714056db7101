import { type ComponentChild, Fragment, type JSX } from "preact";
import { useRef } from "preact/hooks";

interface Shape {
  id: string | number;
  drawn: ComponentChild;
}

/**
 * The shapes that are in view. Each keeps its elements, and with them the focus. After a jump that leaves none
 * of them in view, the newcomers take those elements over, which is quicker than making their own.
 */
export function InView({
  shapes,
  shows,
}: {
  shapes: Shape[];
  shows: (index: number) => boolean;
}): JSX.Element {
  const shown = shapes.filter((_, index) => shows(index));
  const last = useRef({ shapes, keys: new Map<Shape["id"], number>(), count: 0 }).current;
  const jumped = shapes === last.shapes && !shown.some(({ id }) => last.keys.has(id));
  const free = jumped ? [...last.keys.values()] : [];
  last.keys = new Map(shown.map(({ id }) => [id, last.keys.get(id) ?? free.shift() ?? last.count++]));
  last.shapes = shapes;
  return (
    <g>
      {shown.map(({ id, drawn }) => (
        <Fragment key={last.keys.get(id)}>{drawn}</Fragment>
      ))}
    </g>
  );
}
