"use strict";
// What happened over time: tracking, and how each camera turned in its mount.

const TURN_AXES = [["Pitch (x)", "var(--x)"], ["Yaw (y)", "var(--y)"], ["Roll (z)", "var(--z)"]];

// The x of each of the robot's times, and the labels for them.
function timeAxis(robot, left, right, y) {
  const duration = robot.timeline.at(-1)?.time || 1;
  const toX = (time) => left + ((right - left) * time) / duration;
  const anchor = (x) => (x < 15 ? "start" : x > right - 15 ? "end" : "middle");
  const labels = ticksBetween(0, duration, (right - left) / 90).map((time) =>
    svg("text", { x: toX(time), y, "text-anchor": anchor(toX(time)) }, `${formatCount(time)} s`));
  return { toX, labels };
}

function timelineOf(robot, width) {
  const { toX, labels } = timeAxis(robot, 0, width, 34);
  const runs = splitBefore(robot.timeline, (cell, before) => cell.world !== before.world);
  const bars = runs.map((run, i) => {
    const [from, until, world] = [runs[i - 1]?.at(-1).time ?? 0, run.at(-1).time, run[0].world];
    const fill = world < 0 ? "var(--bad)" : world === 0 ? robot.colour : "var(--other)";
    const words = `${world < 0 ? "Lost" : "Tracked"} from ${from.toFixed(1)} to ${until.toFixed(1)} s`;
    const box = { x: Math.min(toX(from), width - 2), width: Math.max(2, toX(until) - toX(from)), height: 18 };
    return svg("rect", { ...box, rx: 2, fill, class: world < 0 ? "lost" : "tracked" },
      svg("title", {}, words));
  });
  const ofClass = (name) => bars.filter((bar) => bar.classList.contains(name));
  return svg("svg", { width, height: 38 }, ofClass("tracked"), ofClass("lost"), labels);
}

function drawTimelines({ robots }) {
  const width = byId("timelines").clientWidth;
  show("timelines", robots.flatMap((robot) =>
    [...(robots.length > 1 ? [html("h3", {}, robot.name)] : []), timelineOf(robot, width)]));
  const occurs = (test) => robots.some(({ timeline }) => timeline.some(({ world }) => test(world)));
  show("timeline-legend",
    robots.length === 1 ? legendKey(robots[0].colour, "Tracked") : [],
    occurs((world) => world > 0) ? legendKey("var(--other)", "In a piece that never joined") : [],
    occurs((world) => world < 0) ? legendKey("var(--bad)", "Lost") : []);
}

// A curve is not drawn across a time when the cameras saw nothing.
function measuredRuns(robot, samples) {
  const lostTimes = robot.timeline.filter(({ world }) => world < 0).map(({ time }) => time);
  const breaks = (sample, before) => [sample.state, before.state].includes("unobservable") ||
    lostTimes.some((time) => before.time < time && time < sample.time);
  return splitBefore(samples, breaks).filter(([{ state }]) => state !== "unobservable");
}

function mountChart(robot, samples, width) {
  const [left, top, bottom] = [44, 8, 132];
  const seen = samples.filter(({ state }) => state !== "unobservable");
  if (seen.length === 0) return html("small", {}, "It was never measured against another camera.");
  // The first bands are wide, so only the last must fit.
  const last = seen.at(-1);
  const lastBands = last.turn.flatMap((angle, axis) => [angle - last.sigma[axis], angle + last.sigma[axis]]);
  const [least, most] = extent(seen.flatMap(({ turn }) => turn).concat(lastBands, -0.05, 0.05));
  const [low, high] = [least - 0.15 * (most - least), most + 0.15 * (most - least)];
  const toY = (angle) => bottom - (bottom - top) * Math.max(0, Math.min(1, (angle - low) / (high - low)));
  const { toX, labels } = timeAxis(robot, left, width, bottom + 16);

  const grid = ticksBetween(low, high, 5).flatMap((angle) => [
    svg("path", { class: "grid", d: `M${left} ${toY(angle)}H${width}` }),
    svg("text", { x: left - 6, y: toY(angle) + 4, "text-anchor": "end" }, `${formatNumber(angle)}°`),
  ]);
  const runs = measuredRuns(robot, samples);
  const curves = TURN_AXES.flatMap(([, colour], axis) => {
    const edge = (run, sigmas) =>
      run.map(({ time, turn, sigma }) => [toX(time), toY(turn[axis] + sigmas * sigma[axis])]);
    const bands = runs.map((run) => polyline([...edge(run, 1), ...edge(run, -1).reverse()]));
    return [
      svg("path", { class: "band", fill: colour, d: bands.join("") }),
      svg("path", { class: "turn", stroke: colour, d: runs.map((run) => polyline(edge(run, 0))).join("") }),
    ];
  });
  const knocks = seen.filter(({ state }) => state === "moved").map(({ time }) =>
    svg("path", { class: "knock", d: `M${toX(time)} ${top}V${bottom}` }));
  return svg("svg", { width, height: bottom + 20 }, grid, curves, knocks, labels);
}

function drawMounts({ robots }) {
  const width = byId("mounts").clientWidth;
  const charts = robots.flatMap((robot) => robot.mounts.flatMap((samples, i) => [
    html("h3", {}, robots.length > 1 ? `${robot.name}: ` : "", `Camera ${i + 1}, turn since its calibration`),
    mountChart(robot, samples, width),
  ]));
  const legend = charts.some((chart) => chart.tagName === "svg")
    ? [...TURN_AXES.map(([name, colour]) => legendKey(colour, name)), "Bands are ±1 σ; dashes mark knocks"]
    : ["Following a calibration over time takes two cameras that share a view."];
  show("mounts", charts);
  show("mount-legend", legend);
}
