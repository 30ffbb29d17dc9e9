"use strict";
// The top of the page: how the run went, in plain words.

const SCALE_NOTES = {
  "stereo": "From the spacing of overlapping cameras",
  "depth": "From the depth images",
  "rig motion": "From how the cameras swing in turns",
  "network": "From a network that was trained to give metres",
  "camera spacing, not metres": "One unit is the spacing of cameras 0 and 1",
  "unobservable": "Nothing in this recording shows metres",
};

// Rounded down, so that 100 % means all.
const percent = (part, whole) => `${Math.floor((1000 * part) / Math.max(whole, 1)) / 10} %`;

function headline({ frames, posed, pieces, warnings }) {
  if (posed === 0) return "Nothing could be tracked.";
  const rest = warnings.length ? `, with ${counted(warnings.length, "warning")}` : ". Nothing needs attention";
  if (pieces > 1) return `Tracking broke into ${formatCount(pieces)} pieces${rest}.`;
  if (posed < frames) return `${percent(posed, frames)} of the frames were tracked${rest}.`;
  return `Every frame was tracked${rest}.`;
}

function trackingFact({ frames, posed, pieces }) {
  const tone = posed === 0 || posed < 0.8 * frames ? "bad" : posed < frames ? "warn" : "good";
  const note = percent(posed, frames) + (pieces > 1 ? " are in the largest piece" : " have a pose");
  return [tone, `${formatCount(posed)} of ${formatCount(frames)}`, note];
}

function loopFact({ loops, withdrawn_loops: withdrawn, settings }) {
  if (settings.odometry_only) return ["", "Not sought", "--odometry-only leaves drift in"];
  const note = loops > 0 ? "Drift was corrected on coming back" : "No place was recognised again";
  const doubts = withdrawn > 0 ? `; ${formatCount(withdrawn)} withdrawn as false` : "";
  return [loops > 0 ? "good" : "", formatCount(loops), note + doubts];
}

function scaleFact(summary) {
  const note = SCALE_NOTES[summary.scale] ?? `From ${summary.scale}`;
  return isMetric(summary) ? ["good", "Metres", note] : ["warn", "Not metres", note];
}

// The worst that can be said.
function calibrationFact({ cameras, calibration: mounts }) {
  const where = (test) => {
    const numbers = mounts.filter(test).map((mount) => mount.camera);
    return numbers.length > 0 && `Camera${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}`;
  };
  const findings = [
    [where((mount) => mount.intrinsics_suspect), "bad", "Suspect", "$ must be recalibrated"],
    [where((mount) => mount.knocks > 0), "warn", "Moved", "$ turned suddenly"],
    [cameras.some(({ focal }) => focal === "unobservable"), "warn", "Guessed", "A focal length did not show"],
    [where((mount) => mount.turned), "warn", "Turned", "$ ended away from the calibration"],
    [where((mount) => mount.checked), "good", "Steady", "$ stayed in place"],
    [cameras.some(({ sigma }) => Object.keys(sigma).length), "good", "Refined", "Fitted to these images"],
    [true, "", "As given", "It was not checked"],
  ];
  const [subject, tone, value, note] = findings.find(([applies]) => applies);
  return [tone, value, note.replace("$", subject)];
}

const factCard = (name, [tone, value, note]) =>
  html("div", { class: tone },
    html("dt", {}, name),
    html("dd", {}, html("b", {}, value), html("small", {}, note)));

function warningCard(warning) {
  const advice = adviceOn(warning);
  return html("li", {},
    html("p", { class: "problem" }, warning),
    advice ? html("p", { class: "advice" }, advice) : []);
}

const runFacts = (summary) => [
  factCard("Frames tracked", trackingFact(summary)),
  factCard("Loops", loopFact(summary)),
  factCard("Scale", scaleFact(summary)),
  factCard("Calibration", calibrationFact(summary)),
];

function showVerdict({ title, summary }) {
  document.title = `${title} · anyrig`;
  show("title", title);
  show("verdict", (isMerge(summary) ? mergeHeadline : headline)(summary));
  show("facts", (isMerge(summary) ? mergeFacts : runFacts)(summary));
  show("warnings", summary.warnings.map(warningCard));
}
