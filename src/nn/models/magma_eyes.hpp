#pragma once

#include "nn/models/magma.hpp"

namespace anyrig::nn {

// The frozen backbones through which MAGMA sees.
class MagmaEyes {
 public:
  struct Sight {
    MagmaTokens tokens;  // each starts with [views]
    Tensor depth;  // [views, side, side] in any one unit, with 0 where unsure; undefined if they see none
  };

  virtual ~MagmaEyes() = default;

  virtual Index side() const = 0;
  // `images` are [views, 3, side, side], from one stretch of a path.
  virtual Sight look(const Tensor& images) = 0;
};

// VGGT-Ω and SALAD's encoder, as the published MAGMA was trained with. Throws Error if they do not fit it.
std::unique_ptr<MagmaEyes> published_eyes(const Weights& omega, const Weights& salad,
                                          const MagmaShape& magma);

// Those of a MAGMA that was trained here, which its checkpoint holds under "eyes.": the first blocks of a
// DINOv2, whose tokens are then whitened. They see no depth.
std::unique_ptr<MagmaEyes> own_eyes(const Weights& eyes, const MagmaShape& magma);

// The tensors of such eyes, from a DINOv2 and a sample of images of `own_eyes_side`.
Checkpoint fit_own_eyes(const Checkpoint& dinov2, const std::string& origin, const Compute& compute,
                        std::span<const Tensor> images, const MagmaShape& magma);
Index own_eyes_side(const MagmaShape& magma);

}  // namespace anyrig::nn
