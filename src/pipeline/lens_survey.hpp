#pragma once

#include "io/stream_info.hpp"
#include "pipeline/survey.hpp"

// Surveys by one camera, whose images must be numbered as camera 0's.
namespace anyrig {

// Finds an unknown lens, in a few passes that `open` starts. Throws Error if nothing can be tracked.
Survey survey_lens(const StreamInfo& stream, const std::function<ImageSource()>& open, int min_keyframes);

// Tracks a camera in another's map if it recognises that, which also fits its lens to that map. The records
// are those of images that may have been resized.
Survey survey_in_map_of(const Survey& other, CameraReport camera, const ImageSource& next_image);

}  // namespace anyrig
