#include "nn/models/loger.hpp"

#include <cmath>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/stack.h>

#include "nn/blocks/camera_heads.hpp"
#include "nn/blocks/dinov2.hpp"
#include "nn/blocks/fast_weights.hpp"
#include "nn/error.hpp"
#include "nn/models/patch_encoding.hpp"

namespace anyrig::nn {
namespace {

constexpr Index kPatch = Dinov2::kPatch;
constexpr Index kRegisters = 5;
constexpr Index kFirstPatch = kRegisters + 1;
// The fast weights start afresh this often, as in CLoSeR. The sliding cache carries the scale across.
constexpr int kWindowsRemembered = 5;

// What to seed.
struct LogerShape {
  Dinov2Shape encoder{.width = 1024, .depth = 24, .registers = 4};
  Index depth = 36, sliding_layers = 4, decoder_depth = 5;
  Index side = 505, views = 32;
  bool star = false;
};

LogerShape loger_shape(std::string_view size) {
  LogerShape shape = size.ends_with("tiny")
                         ? LogerShape{{.width = 64, .depth = 2, .registers = 4}, 10, 2, 1, 98, 8}
                         : LogerShape{};
  shape.star = size.starts_with("star");
  return shape;
}

BlockOptions block_options(Index width, bool in_trunk) {
  return {.attention = {.width = width, .heads = width / Dinov2::kHeadWidth, .qk_norm = in_trunk},
          .layer_scale = in_trunk};
}

// What a stream leaves for its next window.
struct Memory {
  std::vector<FastWeights::Memory> fast;  // empty while they are blank
  std::vector<KeyValues> sliding;
};

// Pi3's alternating blocks. Fast weights follow each that attends within views, and attention to the previous
// window follows every fourth of those, counted from the end.
class LogerTrunk {
 public:
  LogerTrunk(const Weights& weights, Index width, const LogerShape& shape)
      : blocks_(read_blocks(weights / "decoder", weights.count("decoder", shape.depth),
                            block_options(width, true))),
        sliding_(read_blocks(weights / "swa_layers", weights.count("swa_layers", shape.sliding_layers),
                             block_options(width, true))) {
    const Index pairs = std::ssize(blocks_) / 2;
    first_sliding_ = pairs - 1 - kSlidingStep * (std::ssize(sliding_) - 1);
    if (first_sliding_ < 0 || blocks_.size() % 2 != 0)
      throw Error(weights.origin() + ": the decoder's blocks do not fit the swa_layers; it is not LoGeR");
    for (Index i = 0; i < pairs; ++i) {
      fast_.emplace_back(weights / "ttt_layers" / i, width, 2, !shape.star);
      fast_gates_.push_back(read_gate(weights / "ttt_gate_projs" / i, width));
    }
    for (Index i = 0; i < std::ssize(sliding_); ++i)
      sliding_gates_.push_back(read_gate(weights / "swa_gate_projs" / i, width));
  }

  // The last two blocks' outputs, side by side. `next`, if given, receives what the window leaves behind.
  Tensor operator()(Tensor x, const Rope& rope, const Memory& memory, Memory* next) const {
    if (next != nullptr)
      *next = {std::vector<FastWeights::Memory>(fast_.size()), std::vector<KeyValues>(sliding_.size())};
    Tensor local;
    for (Index i = 0; i < std::ssize(fast_); ++i) {
      local = blocks_[2 * i](x, {rope});
      const Tensor recalled =
          fast_[i](local.flatten(0, 1), memory.fast.empty() ? fast_[i].blank() : memory.fast[i],
                   next != nullptr ? &next->fast[i] : nullptr);
      local = local.addcmul(recalled.view(local.sizes()), at::silu(fast_gates_[i](local)));
      if (i >= first_sliding_ && (i - first_sliding_) % kSlidingStep == 0) {
        const Index layer = (i - first_sliding_) / kSlidingStep;
        const Tensor seen =
            across_views(sliding_[layer], local,
                         {.rope = rope,
                          .past = memory.sliding.empty() ? KeyValues{} : memory.sliding[layer],
                          .present = next != nullptr ? &next->sliding[layer] : nullptr});
        local = local.addcmul(seen, at::silu(sliding_gates_[layer](seen)));
      }
      x = across_views(blocks_[2 * i + 1], local, {rope});
    }
    return at::cat({local, x}, -1);
  }

 private:
  static constexpr Index kSlidingStep = 4;

  // Seeded gates stay ajar: one that grew with the tokens would make them explode.
  static Linear read_gate(const Weights& weights, Index width) {
    return {weights.get("weight", {1, width}, matrix_spread(2500 * width)),
            weights.get("bias", {1}, {0.5, 0.1}), weights.in_fp32().compute()};
  }

  std::vector<Block> blocks_, sliding_;
  std::vector<FastWeights> fast_;
  std::vector<Linear> fast_gates_, sliding_gates_;
  Index first_sliding_ = 0;
};

// Blocks within each view, from the trunk's tokens to those of the patches that one head reads.
class Decoder {
 public:
  Decoder(const Weights& weights, Index width, Index result_width, Index seeded_depth)
      : in_(weights / "projects", 2 * width, width),
        blocks_(read_blocks(weights / "blocks", weights.count("blocks", seeded_depth),
                            block_options(width, false))),
        out_(weights / "linear_out", width, result_width) {}

  Tensor operator()(const Tensor& tokens, const Rope& rope) const {
    Tensor x = in_(tokens).to(at::kFloat);
    for (const Block& block : blocks_) x = block(x, {rope});
    return out_(x.slice(1, kFirstPatch));
  }

 private:
  Linear in_;
  std::vector<Block> blocks_;
  Linear out_;
};

// The focal length and centre that best give each column's slopes [views, rows, columns].
std::pair<Tensor, Tensor> fit_axis(const Tensor& slopes, const Tensor& weights) {
  const Tensor total = weights.sum({1, 2}).unsqueeze(1);
  const Tensor shares = weights.sum(1) / total, moments = (weights * slopes).sum(1) / total;
  const Tensor columns = at::arange(slopes.size(2), slopes.options()), middle = shares.mv(columns);
  const Tensor offsets = columns - middle.unsqueeze(1);
  const Tensor focal = (shares * offsets.square()).sum(1) / (moments * offsets).sum(1);
  return {focal, middle - moments.sum(1) * focal};
}

class Loger final : public GeometryModel {
 public:
  Loger(const Weights& weights, const LogerShape& shape)
      : device_(weights.compute().device),
        side_(weights.setting("side", LogerShape{}.side, shape.side)),
        views_(weights.setting("views", LogerShape{}.views, shape.views)),
        encoder_(weights / "encoder", {shape.encoder}),
        width_(encoder_.width()),
        trunk_(weights, width_, shape),
        point_decoder_(weights / "point_decoder", width_, width_, shape.decoder_depth),
        confidence_decoder_(weights / "conf_decoder", width_, width_, shape.decoder_depth),
        camera_decoder_(weights / "camera_decoder", width_, width_ / 2, shape.decoder_depth),
        points_(read_pixels(weights / "point_head.proj", 3)),
        confidence_(read_pixels(weights / "conf_head.proj", 1)),
        pose_head_(weights.in_fp32() / "camera_head", width_ / 2) {
    const Tensor registers = weights.get("register_token", {1, 1, kRegisters, width_});
    for (std::size_t role = 0; role < special_.size(); ++role)
      special_[role] =
          at::cat({registers, weights.get(c10::str("pe_token_", role), {1, 1, 1, width_})}, 2)[0];
    weights.ignore("image_mean");
    weights.ignore("image_std");
  }

  Size input_size(Size original) const override {
    return whole_patches(original, static_cast<double>(side_) / std::sqrt(original.area()), kPatch);
  }
  WindowHabits habits() const override { return {static_cast<int>(views_), 3, true}; }

  Encoding encode(const Tensor& image) override {
    return encode_patches(encoder_, encoder_replay_, image.to(device_));
  }

  WindowGeometry infer(std::span<const Encoding> views) override {
    if (views.empty() || last_views_.empty() || last_views_.front().image != views.front().image)
      return predict(views, habits().overlap, {}, nullptr);
    // To the network it is then an ordinary window between two of the stream's.
    std::vector<Encoding> window = last_views_;
    window.insert(window.end(), views.begin(), views.end());
    window.insert(window.end(), last_views_.begin(), last_views_.end());
    return predict(window, std::ssize(last_views_), memory_, nullptr, std::ssize(last_views_));
  }

  WindowGeometry advance(std::span<const Encoding> views, int overlap) override {
    Memory next;
    WindowGeometry geometry = predict(views, overlap, memory_, &next);
    last_views_.assign(views.end() - std::min<Index>(overlap, std::ssize(views)), views.end());
    memory_ = std::move(next);
    if (++windows_ % kWindowsRemembered == 0) memory_.fast.clear();
    return geometry;
  }

  void reset() override {
    memory_ = {};
    last_views_.clear();
    windows_ = 0;
  }

  // Streams the first half of the images and one more, and answers for the rest as a side window.
  NamedTensors evaluate(const Tensor& images) override {
    reset();
    if (images.size(0) < 3) return GeometryModel::evaluate(images);
    const Index streamed = images.size(0) / 2 + 1;
    advance(encode_each(images.slice(0, 0, streamed)), 1);
    return GeometryModel::evaluate(images.slice(0, streamed));
  }

 private:
  Linear read_pixels(const Weights& weights, Index channels) const {
    const Index count = channels * kPatch * kPatch;
    return {weights.get("weight", {count, width_}, matrix_spread(100 * width_)),
            weights.get("bias", {count}, kBiasSpread), weights.in_fp32().compute()};
  }

  // Leaves `margin` views at each end out of the result.
  WindowGeometry predict(std::span<const Encoding> views, Index overlap, const Memory& memory, Memory* next,
                         Index margin = 0) const {
    const Tensor patches = stack_tokens(views);
    const Index count = patches.size(0);
    const Size grid = views.front().image / kPatch;
    std::vector<Tensor> special;
    special.reserve(count);
    for (Index i = 0; i < count; ++i)
      special.push_back(special_[i < overlap ? 0 : 1 + int{i >= count - overlap}]);
    const Rope rope = Rope::planar(grid_positions(grid, kFirstPatch, device_), Dinov2::kHeadWidth);
    const Tensor tokens =
        trunk_(at::cat({at::cat(special), patches}, 1), rope, memory, next).slice(0, margin, count - margin);

    // A pixel's point is (a, b, 1) · exp(c).
    const Tensor abc = unfold_patches(points_(point_decoder_(tokens, rope)), grid, kPatch);
    const Tensor logits =
        unfold_patches(confidence_(confidence_decoder_(tokens, rope)), grid, kPatch).squeeze(1);
    const auto [fx, cx] = fit_axis(abc.select(1, 0), logits.sigmoid());
    const auto [fy, cy] = fit_axis(abc.select(1, 1).mT(), logits.sigmoid().mT());
    return {pose_head_(camera_decoder_(tokens, rope)), at::stack({fx, fy, cx, cy}, 1).cpu(),
            abc.select(1, 2).exp().cpu(), (logits.exp() + 1).cpu()};
  }

  c10::Device device_;
  Index side_;  // of a square with the input's area
  Index views_;
  Dinov2 encoder_;
  Index width_;
  LogerTrunk trunk_;
  Decoder point_decoder_, confidence_decoder_, camera_decoder_;
  Linear points_, confidence_;
  PooledPoseHead pose_head_;
  std::array<Tensor, 3> special_;  // for a view shared with the window before, with none, or with the next

  Replay encoder_replay_;
  Memory memory_;
  std::vector<Encoding> last_views_;
  int windows_ = 0;
};

}  // namespace

std::unique_ptr<Network> build_loger(const Weights& weights, std::string_view size) {
  return std::make_unique<Loger>(weights, loger_shape(size));
}

}  // namespace anyrig::nn
