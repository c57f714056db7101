// Bundles src/ into dist/, and writes the manifest from which the server's templates take file names.
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { build } from "esbuild";

/** Every browser that runs the page reads WOFF2, so the fonts' older formats stay out. */
const onlyWoff2 = {
  name: "only-woff2",
  setup(bundler) {
    bundler.onLoad({ filter: /node_modules.*\.css$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replace(/,\s*url\([^)]*\.(woff|ttf)\) format\([^)]*\)/g, ""),
      loader: "css",
    }));
  },
};

const entries = { page: "src/page.tsx", docs: "src/docs.ts", icon: "src/icon.svg" };

await rm("dist", { recursive: true, force: true });
await mkdir("dist");
const { metafile } = await build({
  entryPoints: entries,
  outdir: "dist",
  entryNames: "[name]-[hash]",
  bundle: true,
  splitting: true,
  minify: true,
  metafile: true,
  format: "esm",
  target: "es2022",
  loader: { ".woff2": "file", ".svg": "copy" },
  plugins: [onlyWoff2],
  logLevel: "warning",
});

const outputs = Object.entries(metafile.outputs);
const icon = basename(outputs.find(([file]) => file.endsWith(".svg"))[0]);
const manifest = {};
for (const name of ["page", "docs"]) {
  const [file, output] = outputs.find(([, each]) => each.entryPoint === entries[name]);
  const imports = output.imports.filter((each) => each.kind === "import-statement");
  manifest[name] = {
    script: basename(file),
    style: basename(output.cssBundle),
    imports: imports.map((each) => basename(each.path)),
    icon,
  };
}
await writeFile("dist/manifest.json", JSON.stringify(manifest, null, 2));
