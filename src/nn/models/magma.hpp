#pragma once

#include "nn/blocks/camera_heads.hpp"
#include "nn/blocks/patches.hpp"
#include "nn/network.hpp"

namespace anyrig::nn {

// How views look to MAGMA's backbones. Each is [..., tokens, width].
struct MagmaTokens {
  Tensor visual;  // one for each patch
  Tensor place;   // likewise, from SALAD; undefined for a network without them
  Tensor pose;
};

// What to seed. A checkpoint tells its own.
struct MagmaShape {
  Index width = 768, heads = 12, depth = 12, hidden = 3072;
  Index grid = 14, patch = 16;  // the patches along a point map's side, and the points along a patch's
  Index visual_width = 2048, place_width = 768, pose_tokens = 17;
  Index camera_width = 2048, camera_depth = 4;
  Index rope_base = 100;
  Index views = 6;  // the most on each side that it was trained for
};

// MAGiSt3R's registration network. It is shown reference views with their points in one frame, and new views
// with their points each in its own, and says where the new views' points lie in the references' frame.
class Magma final : public Network {
 public:
  // In the references' frame and unit.
  struct Answer {
    Tensor points;      // [batch, views, 3, side, side]
    Tensor confidence;  // [batch, views, side, side], at least 1
    Tensor cameras;     // [batch, views, 9]: the nine numbers of cam_from_world
  };

  Magma(const Weights& weights, const MagmaShape& seeded);

  const MagmaShape& shape() const { return shape_; }
  Index side() const { return shape_.grid * shape_.patch; }

  // `points` is [batch, views, 3, side, side], with 0 where unknown, and starts with the references. Their
  // mean distance from the first one's camera is 1, as is that of each new view's points from its own.
  Answer operator()(const Tensor& points, const MagmaTokens& tokens, Index references) const;

  Size input_size(Size /*original*/) const override { return {side(), side()}; }
  // Takes the images for point maps, the first half for references, and seeded tokens.
  NamedTensors evaluate(const Tensor& images) override;

 private:
  struct Adapter {
    LayerNorm norm;
    Mlp mlp;

    Adapter(const Weights& weights, Index in, Index out);
    Tensor operator()(const Tensor& x) const { return mlp(norm(x)).to(at::kFloat); }
  };
  // Lets visual tokens read the place tokens of their view.
  struct Fusion {
    Adapter adapter;
    LayerNorm query_norm, key_norm;
    Attention attention;
  };
  struct Layer {
    LayerNorm self_norm, query_norm, key_norm, mlp_norm;
    Attention self, cross;
    Mlp mlp;
  };
  // One for the references and one for the new views.
  struct Decoder {
    std::vector<Layer> layers;
    Linear points;
    Tensor informed;  // [tokens, 1]: 1 for the tokens that hear from the other side, else 0
  };

  Decoder read_decoder(const Weights& weights, Index number) const;
  Tensor appearance(const MagmaTokens& tokens) const;
  Tensor step(const Decoder& decoder, Index layer, const Tensor& own, const Tensor& other) const;

  MagmaShape shape_;
  Compute compute_;
  PatchEmbedding point_patches_;
  Adapter geometry_, visual_, pose_;
  std::optional<Fusion> fusion_;
  Tensor pose_positions_;
  Rope rope_;
  Decoder references_, newcomers_;
  LayerNorm final_norm_;
  Linear camera_projection_;
  TokenCameraHead camera_head_;
};

// Point maps [batch, views, 3, side, side] as Magma takes them, and the length of its unit in the
// references'.
struct ScaledPoints {
  Tensor points;
  Tensor unit;  // [batch, 1, 1, 1, 1]
};
ScaledPoints scale_for_magma(const Tensor& points, Index references);

// The published size, or "tiny".
std::unique_ptr<Network> build_magma(const Weights& weights, std::string_view size);

}  // namespace anyrig::nn
