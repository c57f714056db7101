import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { dark } from "../state/theme";

/** A colour of the theme, such as "value", for drawing on a canvas. */
export function themeColour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** Tick steps for an axis that counts. */
export const WHOLE = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((power) => [power, 2 * power, 5 * power]);

export type PlotOptions = Omit<uPlot.Options, "width" | "height">;

interface Props {
  /** What the plot shows, for those who cannot see it. */
  label: string;
  data: uPlot.AlignedData;
  /** Called again when the theme or `revision` changes. */
  options: () => PlotOptions;
  revision?: unknown;
  height?: number;
}

/** A chart as wide as its container, with axes in the theme's colours. */
export function Plot({ label, data, options, revision, height = 170 }: Props): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  useLayoutEffect(() => {
    const element = holder.current;
    if (!element) return;
    const given = options();
    const rule = { stroke: themeColour("line"), width: 1 };
    const font = `12px ${themeColour("sans")}`;
    const axes = (given.axes ?? [{}, {}]).map((axis) => ({
      stroke: themeColour("muted"),
      font,
      labelFont: font,
      labelSize: 16,
      grid: rule,
      ticks: { ...rule, size: 4 },
      ...axis,
    }));
    const defaults = { legend: { show: false }, cursor: { show: false } };
    const made = new uPlot(
      { ...defaults, ...given, axes, width: element.clientWidth, height },
      data,
      element,
    );
    plot.current = made;
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [dark.value, revision, height]);
  useLayoutEffect(() => plot.current?.setData(data), [data]);
  return <div class="plot" ref={holder} role="img" aria-label={label} />;
}
