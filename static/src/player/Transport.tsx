import type { JSX } from "preact";
import {
  jumpTo,
  playing,
  SPEEDS,
  speed,
  stepBack,
  stepForward,
  toEnd,
  togglePlay,
  toStart,
} from "../state/player";
import { at, sweep } from "../state/shown";
import { IconButton } from "../widgets/Icon";

/** With more steps than this, the scrubber is one unbroken bar. */
const MOST_SEGMENTS = 48;

export function Transport(): JSX.Element {
  return (
    <div class="transport">
      <div class="buttons">
        <IconButton icon="start" label="Jump to start" onClick={toStart} />
        <IconButton icon="back" label="Step back" onClick={stepBack} />
        <IconButton
          icon={playing.value ? "pause" : "play"}
          label={playing.value ? "Pause" : "Play"}
          class="primary"
          onClick={togglePlay}
        />
        <IconButton icon="forward" label="Step forward" onClick={stepForward} />
        <IconButton icon="end" label="Jump to end" onClick={toEnd} />
      </div>
      <Scrubber />
      <select
        class="speed"
        aria-label="Speed"
        value={speed.value}
        onChange={(event) => (speed.value = Number(event.currentTarget.value))}
      >
        {SPEEDS.map((each) => (
          <option key={each} value={each}>
            {each}×
          </option>
        ))}
      </select>
    </div>
  );
}

function Scrubber(): JSX.Element {
  const { length = 0, forwardLength = 0, firstWrong = 0, view } = sweep.value ?? {};
  const share = (steps: number) => `${(100 * steps) / (length || 1)}%`;
  const track = {
    "--turn": share(forwardLength),
    "--previous": share(Math.max(0, at.value - 1)),
    "--now": share(at.value),
    "--segment": length <= MOST_SEGMENTS ? share(1) : "200%",
  };
  return (
    <>
      <div class="scrubber">
        <div class="phases" aria-hidden="true">
          <span class="value" style={{ width: share(forwardLength) }}>
            {view?.mode === "forward" ? "Forward, with tangents" : "Forward"}
          </span>
          {forwardLength < length && <span class="adjoint">Backward</span>}
        </div>
        <div class="track" style={track} />
        {firstWrong > 0 && (
          <span class="fault" style={{ left: share(firstWrong - 0.5) }} title="The first wrong step" />
        )}
        <input
          type="range"
          aria-label="Step"
          aria-valuetext={`Step ${at.value} of ${length}`}
          min={0}
          max={length}
          value={at.value}
          onInput={(event) => jumpTo(event.currentTarget.valueAsNumber)}
        />
      </div>
      <span class="count" style={{ minWidth: `${2 * String(length).length + 2}ch` }}>
        {at.value} / {length}
      </span>
    </>
  );
}
