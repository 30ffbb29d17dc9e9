"use strict";
// Puts the page together. Pieces that never joined have unrelated frames, so one is shown at a time.

const report = readReport();
let orbit;

function drawViews() {
  if (!orbit) return;
  drawPlan(orbit.world);
  orbit.draw();
}

function choosePiece(index) {
  const buttons = byId("pieces").querySelectorAll("button");
  buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === index));
  orbit = new Orbit(report.worlds[index]);
  drawViews();
}

function showPieces({ worlds, summary }) {
  const buttons = worlds.map(({ trajectories }, index) => {
    const frames = counted(sum(trajectories.map((trajectory) => trajectory.frames)), "frame");
    const file = index === 0 ? "trajectory.tum" : `pieces/${index}.tum`;
    const button = html("button", {}, isMerge(summary) ? summary.groups[index].join(", ") : file, ` · ${frames}`);
    button.onclick = () => choosePiece(index);
    return button;
  });
  const leftOut = (summary.pieces ?? worlds.length) - worlds.length;
  show("pieces", buttons, leftOut > 0 ? html("small", {}, `and ${formatCount(leftOut)} smaller`) : []);
  byId("pieces").hidden = worlds.length < 2;
  byId("views").hidden = worlds.length === 0;
}

function drawCharts() {
  // A map keeps neither the frames that were lost nor how the cameras turned.
  byId("tracking").hidden = isMerge(report.summary);
  if (isMerge(report.summary)) return;
  drawTimelines(report);
  drawMounts(report);
}

showVerdict(report);
showPieces(report);
showLenses(report.summary);
showStages(report.summary);
showDetails(report.summary);
drawCharts();
if (report.worlds.length > 0) choosePiece(0);
addEventListener("resize", () => {
  drawCharts();
  drawViews();
});
