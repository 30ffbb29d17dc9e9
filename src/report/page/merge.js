"use strict";
// The words of a merge's page, which has groups of robots where a run's has pieces.

function mergeHeadline({ groups, robots, warnings }) {
  const joined = groups.length > 1
    ? `${counted(robots.length, "robot")} fell into ${formatCount(groups.length)} groups`
    : `${counted(robots.length, "robot")} in one map`;
  return warnings.length ? `${joined}, with ${counted(warnings.length, "warning")}.` : `${joined}.`;
}

function groupFact({ groups, robots }) {
  const joined = `${formatCount(groups[0].length)} of ${formatCount(robots.length)}`;
  return groups.length > 1 ? ["warn", joined, "are in the largest group"] : ["good", joined, "share one frame"];
}

const meetingFact = ({ loops, withdrawn_loops: withdrawn }) =>
  ["", formatCount(loops), `Within and between robots; ${formatCount(withdrawn)} withdrawn as false`];

const mergeFacts = (summary) => [
  factCard("Robots joined", groupFact(summary)),
  factCard("Frames", ["", formatCount(summary.posed), "are in the trajectories"]),
  factCard("Loops", meetingFact(summary)),
  factCard("Scale", scaleFact(summary)),
];
