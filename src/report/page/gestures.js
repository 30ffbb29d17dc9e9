"use strict";
// Turns mouse, touch and keys on an element into turn(dx, dy), move(dx, dy), zoom(factor) and reset().

const KEY_STEPS = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };
const KEY_ZOOMS = { "+": 1.25, "-": 0.8 };

function followGestures(element, { turn, move, zoom, reset }) {
  const pointers = new Map();
  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
  };
  element.onpointerup = element.onpointercancel = (event) => pointers.delete(event.pointerId);
  element.onpointermove = (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const now = [event.clientX, event.clientY];
    const [dx, dy] = [now[0] - before[0], now[1] - before[1]];
    const other = [...pointers.values()].find((pointer) => pointer !== before);
    pointers.set(event.pointerId, now);
    if (other) {
      zoom((distance(now, other) + 1) / (distance(before, other) + 1));
      move(dx / 2, dy / 2);
    } else {
      (event.shiftKey || event.buttons > 1 ? move : turn)(dx, dy);
    }
  };
  element.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.0015)));
  };
  element.onkeydown = (event) => {
    const [step, factor] = [KEY_STEPS[event.key], KEY_ZOOMS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey || !(step || factor)) return;
    event.preventDefault();
    if (step) (event.shiftKey ? move : turn)(...step);
    else zoom(factor);
  };
  element.oncontextmenu = (event) => event.preventDefault();
  element.ondblclick = reset;
}
