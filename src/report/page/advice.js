"use strict";
// What to do about a warning, by a phrase of it. Those that say so themselves are not listed. The first match
// counts, so warnings that quote a file name come first.

const ADVICE = [
  ["ignored images", "If they belong to the recording, name them like the others; if not, move them away."],
  ["the frame numbers start over", "Then give the folders as separate inputs."],
  ["skipped ", "A few do no harm. If there are many, copy the recording again and check its times."],
  ["--fps has no effect", "Drop --fps."],
  ["interrupted", "Run it again, with --overwrite, for the whole recording."],
  ["tracking was lost",
    "Look at the images at the times marked red below. Light, a shorter exposure and slower turns help."],
  ["pieces that share no place",
    "Record a return to a place seen before the loss, facing the same way, and run without --odometry-only."],
  ["shares no place with the largest group",
    "Record a stretch that another robot has covered, facing the same way and in similar light."],
  ["measures metres", "Add a robot with calibrated stereo or depth, or export with --camera-height."],
  ["no place of the earlier map",
    "Start where the earlier run has been, facing the same way and in similar light."],
  ["one camera cannot see scale",
    "For metres, add a second camera or --depth, or export with --camera-height."],
  ["turned too little", "Record a few sharp turns, or aim two cameras so that their views overlap."],
  ["could be checked in only",
    "If the cameras should overlap, check their order and their trigger. If not, nothing is wrong."],
  ["moved suddenly", "Tighten its mount, and check its trigger if this repeats."],
  ["from its given calibration",
    "If the camera stays that way, give this run's rig.yaml to --calib next time."],
  ["how the clock of", "Record with changes of speed and direction, or trigger the cameras together."],
  ["saw nothing that camera 0 did",
    "Turn the rig right round once, so that both cameras see the same things."],
];

const adviceOn = (warning) => ADVICE.find(([phrase]) => warning.includes(phrase))?.[1];
