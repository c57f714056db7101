import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Box, Frame, Rectangle, Schemas, View } from "../api/types";
import { around, grown, intersection, overlap, pathThrough } from "../model/geometry";
import { MEASURES } from "../model/measures";
import { hasWire, type Sweep } from "../model/sweep";
import { scene } from "../state/scene";
import { roles, sweep } from "../state/shown";
import { BoxShape } from "./BoxShape";
import { CellMarks } from "./CellMarks";
import { ALWAYS_DETAILED, detailed } from "./camera";
import { EdgeNumbers } from "./EdgeNumbers";
import { EdgeShape, Seed, Stressed, Trunk } from "./EdgeShape";
import { fetched } from "./fetching";
import { FindingTags, GradientChart } from "./GradientChart";
import { InView } from "./InView";
import { Panels } from "./LayerCard";
import { GroupToggle } from "./parts";
import { Landings, Travellers } from "./Travellers";

const RUN = 16;

export function Drawing(): JSX.Element | null {
  return sweep.value ? <Layers sweep={sweep.value} /> : null;
}

const place = ({ x, y, width, height }: Rectangle): Rectangle => ({ x, y, width, height });

/** Only what is in view is drawn in full, so the cost of a step barely grows with the graph. */
function Layers({ sweep }: { sweep: Sweep }): JSX.Element {
  const { frames, edges, boxes, chart } = sweep.view;
  const region = detailed.value === "all" && boxes.length > ALWAYS_DETAILED ? "none" : detailed.value;
  const isNear = (rectangle: Rectangle) =>
    region === "all" || (region !== "none" && overlap(region, rectangle));
  const locals = scene.locals.value;
  // Preact skips an element that it has seen before, so each is made once.
  const made = useMemo(
    () => ({
      boxes: boxes.map(({ id, form }, index) => ({
        id,
        drawn: form !== "joined" && <AtHome sweep={sweep} index={index} />,
      })),
      runs: runsOf(boxes).map((run, index) => ({
        run,
        whole: <Blocks key={index} boxes={run} all={boxes} />,
      })),
      edges: edges.map((_, id) => ({
        id,
        drawn: hasWire(sweep.view, id) && <EdgeShape sweep={sweep} index={id} />,
      })),
      trunks: boxes.some((box) => box.inside?.wire)
        ? boxes.map(({ id }, index) => ({ id, drawn: <Trunk sweep={sweep} index={index} /> }))
        : [],
      numbers:
        locals || edges.some((edge) => edge.share_at)
          ? edges.map((_, id) => ({ id, drawn: <EdgeNumbers sweep={sweep} index={id} /> }))
          : [],
      extents: edges.map((edge) => around([edge.stub ?? boxes[edge.source], boxes[edge.target]])),
    }),
    [sweep, locals],
  );
  // A dashed line costs by its whole length, and a frame can be a hundred screens long.
  const cropped = (frame: Frame) =>
    typeof region === "string" ? place(frame) : intersection(frame, grown(region, region.width));
  const hasNumbers = (index: number) => locals || edges[index].share_at !== undefined;
  // A parameter comes before its layer, but lies on top of it.
  const isChip = (index: number) => boxes[index].form === "chip";
  const framed = frames.filter(isNear);
  return (
    <>
      <g class={region === "none" ? "blocks" : "blocks unseen"}>
        {region === "none" && <Outline sweep={sweep} />}
        <g>
          {made.runs.map(({ run, whole }, index) =>
            run.some(isNear) ? (
              <Blocks key={index} boxes={run.filter((box) => !isNear(box))} all={boxes} />
            ) : (
              whole
            ),
          )}
        </g>
        {region === "none" && <Beacon sweep={sweep} />}
      </g>
      <g>
        {framed.map((frame) => (
          <rect key={frame.id} class="frame" {...cropped(frame)} rx={MEASURES.radius.frame} />
        ))}
      </g>
      <InView shapes={made.edges} shows={(index) => isNear(made.extents[index])} />
      {sweep.view.drawing !== "boxes" && <Stressed sweep={sweep} />}
      <InView
        shapes={made.trunks}
        shows={(index) => Boolean(boxes[index].inside?.wire) && isNear(boxes[index])}
      />
      <g>
        {sweep.view.outputs.map(
          (index) => isNear(boxes[index]) && <Seed key={index} sweep={sweep} index={index} />,
        )}
      </g>
      {region !== "none" && <Travellers sweep={sweep} />}
      <InView shapes={made.numbers} shows={(index) => hasNumbers(index) && isNear(made.extents[index])} />
      <g>
        {framed.map((frame) => (
          <FrameTitle key={frame.id} frame={frame} />
        ))}
      </g>
      {region !== "none" && <Panels view={sweep.view} />}
      {chart && <GradientChart view={sweep.view} chart={nearPart(chart, region, sweep.view.flow)} />}
      <InView shapes={made.boxes} shows={(index) => !isChip(index) && isNear(boxes[index])} />
      <InView shapes={made.boxes} shows={(index) => isChip(index) && isNear(boxes[index])} />
      {sweep.view.findings && <FindingTags view={sweep.view} />}
      <CellMarks view={sweep.view} />
      {region !== "none" && <Landings sweep={sweep} />}
      <Fetched sweep={sweep} />
    </>
  );
}

/** A chart in line with a long drawing has hundreds of points, and painting them all would take a frame. */
function nearPart(chart: Schemas["Chart"], region: Rectangle | string, flow: View["flow"]): Schemas["Chart"] {
  if (typeof region === "string" || !chart.in_line) return chart;
  const [along, length] = flow === "right" ? (["x", region.width] as const) : (["y", region.height] as const);
  const isNear = (place: number) => Math.abs(place - region[along] - length / 2) < 1.5 * length;
  return { ...chart, points: chart.points.filter(({ output }) => isNear(output[along])) };
}

/** A box in its own place, unless it has been fetched into view. */
function AtHome({ sweep, index }: { sweep: Sweep; index: number }): JSX.Element | null {
  const isAway = useMemo(() => computed(() => fetched.value.has(index)), [index]).value;
  return isAway ? null : <BoxShape sweep={sweep} index={index} />;
}

function Fetched({ sweep }: { sweep: Sweep }): JSX.Element {
  const { boxes } = sweep.view;
  return (
    <g>
      {[...fetched.value].map(
        ([index, by]) =>
          boxes[index] && (
            <g key={index} class="fetched" transform={`translate(${by})`}>
              <title>This box lies out of view, and is shown here for this step.</title>
              <rect {...grown(boxes[index], 8)} rx={MEASURES.radius.frame} />
              {boxes[index].inside?.wire && <Trunk sweep={sweep} index={index} />}
              <BoxShape sweep={sweep} index={index} />
            </g>
          ),
      )}
    </g>
  );
}

/** Boxes go in runs, so that a move of the camera passes over most of them at once. */
function runsOf(boxes: Box[]): Box[][] {
  const count = Math.ceil(boxes.length / RUN);
  return Array.from({ length: count }, (_, run) => boxes.slice(run * RUN, (run + 1) * RUN));
}

/** What stands in for boxes that are not drawn in full. */
function Blocks({ boxes, all }: { boxes: Box[]; all: Box[] }): JSX.Element {
  const isAway = (box: Box) => [...fetched.value.keys()].some((index) => all[index] === box);
  const away = useMemo(() => computed(() => boxes.some(isAway) && boxes.filter(isAway)), [boxes]).value || [];
  return (
    <g>
      {boxes.map((box) => (
        <rect key={box.id} data-node={away.includes(box) ? undefined : box.id} {...place(box)} />
      ))}
    </g>
  );
}

/** From afar, all the edges are one path. */
function Outline({ sweep: { view } }: { sweep: Sweep }): JSX.Element {
  return <path d={view.edges.map((edge) => pathThrough(edge.points, view.flow)).join("")} />;
}

/** From afar, a dot that keeps its size marks the current step. */
function Beacon({ sweep: { view } }: { sweep: Sweep }): JSX.Element | null {
  const [current] = roles.value.boxes;
  if (!current) return null;
  const { x, y, width, height } = view.boxes[current[0]];
  return (
    <path
      class={`beacon ${current[1] === "computing" ? "value" : "adjoint"}`}
      d={`M${x + width / 2} ${y + height / 2}h1`}
    />
  );
}

function FrameTitle({ frame: { id, label, x, y, width } }: { frame: Frame }): JSX.Element {
  const room = Math.floor((width - 40) / 8.5);
  return (
    <g class="frame-title">
      <GroupToggle id={id} label={label} opens={false} x={x + 17} y={y + 14} />
      <text x={x + 32} y={y + 19}>
        {label.length > room ? `${label.slice(0, room - 1)}…` : label}
      </text>
    </g>
  );
}
