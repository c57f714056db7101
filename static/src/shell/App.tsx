import type { JSX } from "preact";
import { Explanation } from "../explain/Explanation";
import { Practice } from "../explain/Practice";
import { Stage } from "../graph/Stage";
import { LessonBar } from "../lessons/LessonBar";
import { Transport } from "../player/Transport";
import { Sidebar } from "../sidebar/Sidebar";
import { practising } from "../state/practice";
import { withSidebar } from "../state/presenting";
import { scene } from "../state/scene";
import { selected } from "../state/shown";
import { openTool } from "../tools/Tools";
import { classes } from "../widgets/classes";
import { Banners } from "./Banners";
import { Dialogs } from "./Dialogs";
import { EmbedBar, Header, PresentBar } from "./Header";

/** Presenting and embedded, the same page goes without its sidebar. */
export function App({ embedded }: { embedded: boolean }): JSX.Element {
  const presenting = scene.present.value;
  const aside = withSidebar.value || openTool() || selected.value !== undefined;
  return (
    <div
      class={classes("app", {
        bare: embedded || (presenting && !aside),
        presenting,
        "panel-only": presenting && !withSidebar.value,
      })}
    >
      {presenting ? <PresentBar /> : embedded ? <EmbedBar /> : <Header />}
      <main>
        {!embedded && <Sidebar />}
        <LessonBar />
        <Stage>
          <Banners embedded={embedded} />
        </Stage>
        <div class="console">
          <Explanation />
          {practising.value && <Practice />}
          <Transport />
        </div>
      </main>
      <Dialogs />
    </div>
  );
}
