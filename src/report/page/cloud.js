"use strict";
// Paints points into a canvas's pixels, with a depth buffer. This is quick enough, and needs no WebGL.

// `project(x, y, z, out)` puts a point's pixel, its depth and its width in pixels into `out`.
// `shade(rgb)` turns its colour into the pixel's.
function paintCloud(canvas, cloud, project, shade) {
  const { width, height } = canvas;
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const depths = new Float32Array(pixels.length).fill(Infinity);
  const out = new Float64Array(4);
  for (let i = 0; i < cloud.length; i += 4) {
    project(cloud[i], cloud[i + 1], cloud[i + 2], out);
    const depth = out[2], size = out[3];
    const left = Math.round(out[0] - size / 2), top = Math.round(out[1] - size / 2);
    if (!(size > 0 && left >= 0 && top >= 0 && left + size <= width && top + size <= height)) continue;
    const colour = 0xff000000 | shade(cloud[i + 3]);
    for (let row = top; row < top + size; ++row) {
      for (let at = row * width + left, end = at + size; at < end; ++at) {
        if (depth >= depths[at]) continue;
        depths[at] = depth;
        pixels[at] = colour;
      }
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}
