#pragma once

#include "learned/streamrig/learner.hpp"

namespace anyrig {

// The settings of StreamRig's training that go with a front end.
struct Recipe {
  Course relocalisation, streaming;  // yet without their samples

  int pairs_per_batch;
  double reach_s;                      // between the groups of a pair
  double first_overlap, last_overlap;  // that they must have, as Stage I goes on
  bool tracks_overlap;                 // a group starts at every frame

  int windows_per_batch;
  int shortest_window, longest_window;
  double max_gap_s;  // between the rigs of a window
};

// The paper's for KITTI-360. Its four GPUs are four batches.
inline Recipe published_recipe() {
  return {.relocalisation =
              {.has_plain_loss = true,
               .latents = 64,
               .bridge_layers = 2,
               .schedule = {.steps = 30'000, .warm_up_steps = 1000, .last_share = 0, .max_gradient_norm = 5},
               .batches_per_step = 4},
          .streaming = {.schedule = {.steps = 30'000}, .batches_per_step = 4},
          .pairs_per_batch = 32,
          .reach_s = 3,
          .first_overlap = 0.5,
          .last_overlap = 0.1,
          .tracks_overlap = false,
          .windows_per_batch = 4,
          .shortest_window = 3,
          .longest_window = 12,
          .max_gap_s = 0.3};
}

// For the small front end: minutes on a CPU. Under Stage I's plain loss it would stay at the median motion.
inline Recipe small_recipe() {
  return {
      .relocalisation =
          {.bridge_layers = 2,
           .schedule = {.steps = 600, .warm_up_steps = 50, .peak_rate = 1e-3, .max_gradient_norm = 5}},
      .streaming = {.bridge_layers = 3,
                    .schedule = {.steps = 1000, .warm_up_steps = 50, .peak_rate = 7e-4, .last_share = 0.01}},
      .pairs_per_batch = 16,
      .reach_s = 0.3,
      .first_overlap = 0.8,
      .last_overlap = 0.7,
      .tracks_overlap = true,
      .windows_per_batch = 8,
      .shortest_window = 2,
      .longest_window = 4,
      .max_gap_s = 0.2};
}

}  // namespace anyrig
