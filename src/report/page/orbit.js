"use strict";
// One world in 3D: its cloud, paths and cameras, seen from an eye that circles a target.

const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

function transform({ position, turn }, point) {
  const once = cross(turn, point), twice = cross(turn, once);
  return point.map((value, i) => position[i] + value + 2 * (turn[3] * once[i] + twice[i]));
}

// Wire pyramids for the rig's cameras, at intervals along its path.
function cameraOutlines(trajectory, size) {
  const [a, b, c, d] = [[-1, -1], [1, -1], [1, 1], [-1, 1]]
    .map(([x, y]) => [0.7 * x * size, 0.45 * y * size, size]);
  const apex = [0, 0, 0];
  const chosen = [trajectory.poses[0]];
  for (const pose of trajectory.poses) {
    if (distance(pose.position, chosen.at(-1).position) > 5 * size) chosen.push(pose);
  }
  const outline = [apex, a, b, c, d, a, apex, b, apex, c, apex, d];
  return chosen.slice(0, 500).flatMap((pose) =>
    trajectory.robot.rig.map((camera) => outline.map((point) => transform(pose, transform(camera, point)))));
}

// Lifts the darkest colours, which the background would swallow.
const lifted = (rgb) => rgb - ((rgb >> 2) & 0x3f3f3f) + 0x3f3f3f;

class Orbit {
  constructor(world) {
    this.canvas = byId("orbit");
    this.world = world;
    this.bounds = boundsOf(world);
    this.size = Math.hypot(...this.bounds.map(([low, high]) => high - low)) || 1;
    this.strokes = world.trajectories.flatMap((trajectory) => [
      { lines: cameraOutlines(trajectory, this.size / 70), colour: "#ffd27a", width: 0.8 },
      { lines: stretchesOf(trajectory), colour: trajectory.robot.colour, width: 2.2 },
    ]);
    const shown = world.cloud.length / 4;
    this.pointSize = shown < 20000 ? 2.8 : 1.8; // in pixels, from as far away as the world is large
    const share = shown < world.points ? `${formatCount(shown)} of ` : "";
    show("orbit-note", share, counted(world.points, "point"));
    const redrawing = (action) => (...values) => {
      action.apply(this, values);
      cancelAnimationFrame(this.request);
      this.request = requestAnimationFrame(() => this.draw());
    };
    followGestures(this.canvas, {
      turn: redrawing(this.turn),
      move: redrawing(this.move),
      zoom: redrawing(this.zoom),
      reset: redrawing(this.reset),
    });
    this.reset();
  }

  reset() {
    this.target = this.bounds.map(([low, high]) => (low + high) / 2);
    this.range = this.size;
    this.yaw = 0.6;
    this.pitch = 0.6;
    fitCanvas(this.canvas);
    while (!this.showsAllPaths() && this.range < 3 * this.size) this.range *= 1.05;
  }

  showsAllPaths() {
    const project = this.projection(1);
    const out = new Float64Array(4);
    const isInside = (pixel, side) => Math.abs(pixel / side - 0.5) < 0.42;
    return this.world.trajectories.every(({ poses }) => poses.every(({ position }) => {
      project(...position, out);
      return isInside(out[0], this.canvas.width) && isInside(out[1], this.canvas.height);
    }));
  }

  turn(dx, dy) {
    this.yaw -= 0.006 * dx;
    this.pitch = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, this.pitch + 0.006 * dy));
  }

  move(dx, dy) {
    const [right, down] = this.axes();
    const step = this.range / this.canvas.clientWidth;
    this.target = this.target.map((value, i) => value - step * (dx * right[i] + dy * down[i]));
  }

  zoom(factor) {
    this.range = Math.max(this.size / 1000, Math.min(10 * this.size, this.range / factor));
  }

  // The eye's right, down and forward.
  axes() {
    const level = Math.cos(this.pitch);
    const right = [Math.cos(this.yaw), Math.sin(this.yaw), 0];
    const forward = [-right[1] * level, right[0] * level, -Math.sin(this.pitch)];
    return [right, cross(forward, right), forward];
  }

  // As paintCloud() wants it. What is behind the eye has no width.
  projection(ratio) {
    const { width, height } = this.canvas;
    const [right, down, forward] = this.axes();
    const eye = this.target.map((value, i) => value - this.range * forward[i]);
    const [nearest, pointSize, largest] = [this.range / 100, this.pointSize * ratio * this.size, 3 * ratio];
    return (x, y, z, out) => {
      x -= eye[0], y -= eye[1], z -= eye[2];
      const depth = forward[0] * x + forward[1] * y + forward[2] * z;
      out[0] = width / 2 + (width * (right[0] * x + right[1] * y)) / depth;
      out[1] = 0.46 * height + (width * (down[0] * x + down[1] * y + down[2] * z)) / depth;
      out[2] = depth;
      out[3] = depth < nearest ? 0 : Math.max(1, Math.floor(Math.min(largest, pointSize / depth)));
    };
  }

  draw() {
    const ratio = fitCanvas(this.canvas);
    const project = this.projection(ratio);
    paintCloud(this.canvas, this.world.cloud, project, lifted);
    const context = this.canvas.getContext("2d");
    const out = new Float64Array(4);
    for (const { lines, colour, width } of this.strokes) {
      context.beginPath();
      for (const line of lines) {
        let penDown = false;
        for (const position of line) {
          project(...position, out);
          if (out[3] > 0) context[penDown ? "lineTo" : "moveTo"](out[0], out[1]);
          penDown = out[3] > 0;
        }
      }
      Object.assign(context, { strokeStyle: colour, lineWidth: width * ratio, lineJoin: "round" }).stroke();
    }
  }
}
