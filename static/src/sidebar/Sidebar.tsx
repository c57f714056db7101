import type { JSX } from "preact";
import { Inspector } from "../inspector/Inspector";
import { selected, sweep } from "../state/shown";
import { isCode } from "../state/sidebar";
import { edition } from "../state/surroundings";
import { openTool, ToolButtons, ToolPanel } from "../tools/Tools";
import { Direction, Inputs } from "./Inputs";
import { Program } from "./Program";
import { Reading } from "./Reading";
import { Results } from "./Results";

export function Sidebar(): JSX.Element {
  const tool = openTool();
  return (
    <div class="sidebar">
      <div class="sheet">
        <Program />
        {!isCode.value && <Reading />}
        {edition.value !== "handout" && (
          <>
            <Inputs />
            <Direction />
          </>
        )}
        <Results />
      </div>
      {tool && <ToolPanel key={tool.title} tool={tool} hidden={selected.value !== undefined} />}
      {sweep.value && selected.value !== undefined && (
        <Inspector sweep={sweep.value} index={selected.value} />
      )}
      {edition.value === "page" && <ToolButtons />}
    </div>
  );
}
