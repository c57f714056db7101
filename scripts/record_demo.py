"""Records docs/demo.gif: the example's two sweeps, in the real page. Needs Pillow and Chromium."""

import io
import re
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

STEPS, FRAMES_PER_STEP, TRAVEL_MILLISECONDS = 16, 6, 650


def frames(page: Page) -> list[tuple[Image.Image, int]]:
    """Each step's animation is held at even intervals, so the picture does not depend on the machine."""
    taken: list[tuple[Image.Image, int]] = []
    for _ in range(STEPS):
        page.evaluate(
            """async () => {
              dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowRight' }));
              await new Promise(requestAnimationFrame);
              for (const each of document.getAnimations()) each.pause();
            }"""
        )
        page.wait_for_timeout(150)
        for frame in range(1, FRAMES_PER_STEP + 1):
            time = TRAVEL_MILLISECONDS * frame / FRAMES_PER_STEP
            page.evaluate(
                "time => document.getAnimations().forEach((each) => { each.currentTime = time; })", time
            )
            picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
            taken.append((picture, 700 if frame == FRAMES_PER_STEP else 90))
    # It opens on a full graph, which is also what a reader sees where pictures do not move.
    return [(taken[-FRAMES_PER_STEP - 1][0], 1500), *taken]


def main() -> None:
    command = [str(Path(sys.executable).with_name("backsweep")), "serve", "--port", "0", "--no-browser"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            assert server.stdout
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(re.findall(r"http://\S+", server.stdout.readline())[0], wait_until="networkidle")
            pictures, durations = zip(*frames(page), strict=True)
        finally:
            server.terminate()
    palette = pictures[0].quantize(128)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures)
    first.save(
        Path(__file__).parents[1] / "docs" / "demo.gif",
        save_all=True,
        append_images=rest,
        duration=durations,
        loop=0,
    )


if __name__ == "__main__":
    main()
