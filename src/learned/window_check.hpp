#pragma once

#include <variant>

#include "learned/posed_picture.hpp"
#include "map/records.hpp"

// A network relates any two sets of images, whether or not they show one place. These checks come before its
// answer is believed.
namespace anyrig {

// One half of a window: some views of a submap's keyframes, and what the network made of each.
struct WindowSide {
  const Submap* submap = nullptr;
  std::vector<std::pair<const Keyframe*, const View*>> views;
  std::span<const PosedPicture> pictures;
};

// One camera's views that have a picture, on up to `count` keyframes from the first on, in order of time.
WindowSide side_of(const Submap& submap, int camera, std::size_t count);

// The submap's frame from the window's. Empty unless the network's poses agree with the side's known motion,
// and its depth with the side's landmarks.
std::optional<Similarity> fit_side(const WindowSide& side);

// The loop that both sides' fits imply, between keyframes as for Registration::relate(). It lists no
// landmarks.
std::variant<Loop, RejectionReason> join_sides(const WindowSide& old, const WindowSide& current);

// The same, if two pictures from either side also show the same thing where the network says that they do.
std::variant<Loop, RejectionReason> check_window(const WindowSide& old, const WindowSide& current);

}  // namespace anyrig
