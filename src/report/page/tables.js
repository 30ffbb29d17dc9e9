"use strict";
// The summary's figures: lenses, time per stage, and the rest.

const tableRow = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, String(cell))));

function showLenses(summary) {
  const rows = (summary.robots ?? [summary]).flatMap(({ name, cameras, clock_offsets_s: offsets }) =>
    cameras.map(({ model, focal, focal_px: focalPx, sigma }, i) => tableRow("td", [
      name ? `${name}: ${i}` : i,
      model,
      `${focalPx.toFixed(1)}${sigma.focal_px ? ` ± ${sigma.focal_px.toFixed(1)}` : ""} px, ${focal}`,
      `${(1000 * offsets[i]).toFixed(1)} ms`,
    ])));
  show("lenses", tableRow("th", ["Camera", "Lens", "Focal length", "Clock"]), rows);
}

function showStages({ posed, frames = posed, time_s: { wall, ...stages } }) {
  const rows = [...Object.entries(stages).filter(([, seconds]) => seconds > 0), ["whole run", wall]];
  const longest = Math.max(...rows.map(([, seconds]) => seconds));
  show("stages", rows.flatMap(([name, seconds], i) => [
    html("span", {}, capitalised(inWords(name))),
    html("div", {
      class: i + 1 < rows.length ? "bar" : "bar whole",
      style: `width: ${(100 * seconds) / longest}%`,
    }),
    html("span", { class: "seconds" }, `${seconds.toFixed(2)} s`),
  ]));
  show("stages-note", `${formatNumber(frames / wall)} frames per second`);
}

function showDetails({ keyframes, landmarks, rejected_loops: rejected, settings }) {
  const counts = { keyframes, landmarks, ...(rejected && { rejected_loops: sum(Object.values(rejected)) }) };
  const rows = Object.entries({ ...counts, ...settings });
  const written = (value) =>
    typeof value === "number" ? formatCount(value) : { true: "yes", false: "no" }[value] ?? String(value);
  show("details", rows.map(([name, value]) =>
    html("p", {}, html("small", {}, capitalised(inWords(name))), written(value))));
}
