"use strict";
// The top of the page: how the run went, in plain words.

const SCALE_NOTES = {
  "stereo": "From the spacing of overlapping cameras",
  "depth": "From the depth images",
  "rig motion": "From how the cameras swing in turns",
  "camera spacing, not metres": "One unit is the spacing of cameras 0 and 1",
  "unobservable": "Nothing in this recording shows metres",
};

// Rounded down, so that 100 % means all.
const percent = (part, whole) => `${Math.floor((1000 * part) / Math.max(whole, 1)) / 10} %`;

function headline({ frames, posed, pieces, warnings }) {
  if (posed === 0) return "Nothing could be tracked.";
  const rest = warnings.length ? `, with ${counted(warnings.length, "warning")}.` : ". Nothing needs attention.";
  if (pieces > 1) return `Tracking broke into ${formatCount(pieces)} pieces${rest}`;
  return (posed === frames ? "Every frame was tracked" : `${percent(posed, frames)} of the frames were tracked`) + rest;
}

function trackingFact({ frames, posed, pieces }) {
  const tone = posed === 0 || posed < 0.8 * frames ? "bad" : posed < frames ? "warn" : "good";
  const note = percent(posed, frames) + (pieces > 1 ? " are in the largest piece" : " have a pose");
  return [tone, `${formatCount(posed)} of ${formatCount(frames)}`, note];
}

function loopFact({ loops, withdrawn_loops: withdrawn, settings }) {
  if (settings.odometry_only) return ["", "Not sought", "--odometry-only leaves drift in"];
  const note = loops > 0 ? "Drift was corrected on coming back" : "No place was recognised again";
  return [loops > 0 ? "good" : "", formatCount(loops), note + (withdrawn ? `; ${withdrawn} withdrawn as false` : "")];
}

function scaleFact(summary) {
  const note = SCALE_NOTES[summary.scale] ?? `From ${summary.scale}`;
  return isMetric(summary) ? ["good", "Metres", note] : ["warn", "Not metres", note];
}

function calibrationFact({ cameras, calibration: mounts }) {
  const which = (list) => `camera${list.length > 1 ? "s" : ""} ${list.map((mount) => mount.camera).join(", ")}`;
  const suspect = mounts.filter((mount) => mount.intrinsics_suspect);
  if (suspect.length) return ["bad", "Suspect", `Recalibrate the lens of ${which(suspect)}`];
  const knocked = mounts.filter((mount) => mount.knocks > 0);
  if (knocked.length) return ["warn", "Moved", `A sudden turn of ${which(knocked)} was seen`];
  if (cameras.some(({ focal }) => focal === "unobservable")) return ["warn", "Guessed", "A focal length did not show"];
  const turned = mounts.filter((mount) => mount.turned);
  if (turned.length) return ["warn", "Turned", `${capitalised(which(turned))} ended away from the calibration`];
  const checked = mounts.filter((mount) => mount.checked);
  if (checked.length) return ["good", "Steady", `${capitalised(which(checked))} stayed in place`];
  if (cameras.some(({ focal }) => focal === "measured")) return ["good", "Measured", "The focal length was fitted to the images"];
  return ["", "As given", "It was not checked"];
}

function showVerdict({ title, summary }) {
  document.title = `${title} · anyrig`;
  show("title", title);
  show("verdict", headline(summary));
  const facts = { "Frames tracked": trackingFact, Loops: loopFact, Scale: scaleFact, Calibration: calibrationFact };
  show("facts", Object.entries(facts).map(([name, fact]) => {
    const [tone, value, note] = fact(summary);
    return html("div", { class: tone }, html("dt", {}, name), html("dd", {}, html("b", {}, value), html("small", {}, note)));
  }));
  show("warnings", summary.warnings.map((warning) => {
    const advice = adviceOn(warning);
    return html("li", {}, html("p", { class: "problem" }, warning), advice ? html("p", { class: "advice" }, advice) : []);
  }));
}
