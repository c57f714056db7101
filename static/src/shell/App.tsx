import type { JSX } from "preact";
import { Explanation } from "../explain/Explanation";
import { Practice } from "../explain/Practice";
import { Stage } from "../graph/Stage";
import { LessonBar } from "../lessons/LessonBar";
import { Transport } from "../player/Transport";
import { Sidebar } from "../sidebar/Sidebar";
import { practising } from "../state/practice";
import { scene } from "../state/scene";
import { classes } from "../widgets/classes";
import { Banners } from "./Banners";
import { Dialogs } from "./Dialogs";
import { EmbedBar, Header, PresentBar } from "./Header";

/** Presenting and embedded, the same page goes without its sidebar. */
export function App({ embedded }: { embedded: boolean }): JSX.Element {
  const presenting = scene.present.value;
  return (
    <div class={classes("app", { bare: presenting || embedded, presenting })}>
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
