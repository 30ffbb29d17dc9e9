"use strict";
// Reads what page_data.cpp wrote. In every world z is up.

const MOUNT_STATES = ["ok", "moved", "unobservable"];
const ROBOT_COLOURS = ["#3b82f6", "#10b981", "#a855f7", "#ec4899", "#06b6d4", "#84a80b", "#b0764a"];

function readNumbers() {
  const text = atob(document.getElementById("numbers").textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
  return new Float32Array(bytes.buffer, 0, bytes.length >> 2);
}

function readReport() {
  const data = JSON.parse(document.getElementById("data").textContent);
  const numbers = readNumbers();
  const rows = ([begin, end], width, read) =>
    Array.from({ length: (end - begin) / width }, (_, i) =>
      read([...numbers.subarray(begin + i * width, begin + (i + 1) * width)]));
  const pose = (row) => ({ position: row.slice(0, 3), turn: row.slice(3, 7) });
  const mountSample = (row) =>
    ({ time: row[0], state: MOUNT_STATES[row[1]], turn: row.slice(2, 5), sigma: row.slice(5) });

  const robots = data.robots.map((robot, index) => ({
    name: robot.name,
    colour: ROBOT_COLOURS[index] ?? `hsl(${(137.5 * index) % 360} 60% ${index % 2 ? 42 : 58}%)`,
    rig: rows(robot.rig, 7, pose),
    timeline: rows(robot.timeline, 2, ([time, world]) => ({ time, world })),
    mounts: robot.mounts.map((mount) => rows(mount, 8, mountSample)),
  }));
  const worlds = data.worlds.map((world, index) => ({
    trajectories: world.trajectories.map(({ robot, frames, poses }) => ({
      robot: robots[robot],
      frames,
      poses: rows(poses, 9, (row) => ({ ...pose(row), time: row[7], afterGap: row[8] > 0 })),
    })),
    loops: rows(world.loops, 6, (row) => [row.slice(0, 3), row.slice(3)]),
    cloud: numbers.subarray(...world.cloud), // x, y, z, and red + 256 green + 65536 blue
    points: world.points,
    inMetres: index === 0 && isMetric(data.summary), // the summary speaks only for the first
  }));
  return { title: data.title, summary: data.summary, robots, worlds };
}

const isMerge = (summary) => "groups" in summary;
const isMetric = (summary) => summary.scale !== "unobservable" && !summary.scale.includes("not metres");
const sum = (values) => values.reduce((total, value) => total + value, 0);
const distance = (a, b) => Math.hypot(...a.map((value, i) => value - b[i]));
const extent = (values) =>
  values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);

// Cuts a list before each item that passes the test.
function splitBefore(items, test) {
  const runs = [];
  items.forEach((item, i) => {
    if (i === 0 || test(item, items[i - 1])) runs.push([]);
    runs.at(-1).push(item);
  });
  return runs;
}

// The positions along each unbroken stretch, and the jumps between those.
const stretchesOf = (trajectory) =>
  splitBefore(trajectory.poses, (pose) => pose.afterGap).map((poses) => poses.map((pose) => pose.position));
const gapsOf = (stretches) => stretches.slice(1).map((stretch, i) => [stretches[i].at(-1), stretch[0]]);

const lengthOf = ({ poses }) =>
  sum(poses.slice(1).map((pose, i) => (pose.afterGap ? 0 : distance(poses[i].position, pose.position))));

// [low, high] on each axis, around all the paths and the bulk of the cloud.
function boundsOf({ trajectories, cloud }) {
  const step = 4 * Math.ceil(cloud.length / 20000);
  return [0, 1, 2].map((axis) => {
    const sample = [];
    for (let i = axis; i < cloud.length; i += step) sample.push(cloud[i]);
    sample.sort((a, b) => a - b);
    const bulk = sample.slice(0.06 * sample.length, 0.94 * sample.length);
    return extent(trajectories.flatMap(({ poses }) => poses.map((pose) => pose.position[axis])).concat(bulk));
  });
}
