"use strict";
// One world from above: its cloud, paths, loops and lost stretches.

function drawPlan(world) {
  const canvas = byId("plan-cloud");
  const { clientWidth: width, clientHeight: height } = canvas;
  const [[left, right], [near, far]] = boundsOf(world);
  const scale = Math.min((0.86 * width) / (right - left + 1e-6), (0.86 * height) / (far - near + 1e-6));
  const toX = (x) => width / 2 + scale * (x - (left + right) / 2);
  const toY = (y) => height / 2 - scale * (y - (near + far) / 2);
  const place = ([x, y]) => [toX(x), toY(y)];
  const line = (positions, attributes) => svg("path", { d: polyline(positions.map(place)), ...attributes });
  const dot = ([x, y], r, attributes) => svg("circle", { cx: toX(x), cy: toY(y), r, ...attributes });

  const ratio = fitCanvas(canvas);
  const slate = 0x9c8878;
  paintCloud(canvas, world.cloud, (x, y, z, out) => {
    out[0] = ratio * toX(x);
    out[1] = ratio * toY(y);
    out[2] = -z;
    out[3] = Math.round(ratio);
  }, () => slate);

  const paths = world.trajectories.flatMap((trajectory) => {
    const { colour } = trajectory.robot;
    const stretches = stretchesOf(trajectory);
    return [
      ...stretches.map((stretch) => line(stretch, { class: "path", stroke: colour })),
      ...gapsOf(stretches).flatMap((gap) =>
        [line(gap, { class: "gap" }), ...gap.map((end) => dot(end, 3, { class: "gap-end" }))]),
      dot(stretches.at(-1).at(-1), 4.5, { fill: colour }),
      dot(stretches[0][0], 4.5, { class: "start", stroke: colour }),
    ];
  });
  const loops = world.loops.map((ends) => svg("g", { class: "loop" }, line(ends), dot(ends[1], 8)));
  const rulerLength = roundStep(width / 4 / scale);
  const ruler = [
    svg("path", { class: "ruler", d: `M14 ${height - 18}v4h${rulerLength * scale}v-4` }),
    svg("text", { x: 19, y: height - 20 }, formatLength(rulerLength, world.inMetres)),
  ];
  show("plan", paths, loops, ruler);
  describePlan(world);
}

function describePlan({ trajectories, loops, inMetres }) {
  const hasGaps = trajectories.some(({ poses }) => poses.some((pose) => pose.afterGap));
  show("plan-note", `${formatLength(sum(trajectories.map(lengthOf)), inMetres)} travelled`);
  show("plan-legend",
    trajectories.map(({ robot }) =>
      legendKey(robot.colour, report.robots.length > 1 ? robot.name : "Path, from ○ to ●")),
    loops.length ? legendKey("var(--loop)", "Loop closed") : [],
    hasGaps ? legendKey("var(--bad)", "Lost, then found again") : []);
}
