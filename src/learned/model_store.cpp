#include "learned/model_store.hpp"

#include <algorithm>

#include "geometry/error.hpp"
#include "io/hub/hub_cache.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

struct Published {
  std::string short_name, repository;
  std::string file;  // empty for the repository's only weights
  std::string licence;
};

constexpr const char* kUsualFile = "model.safetensors";

std::vector<Published> published_models() {
  const std::string apache = "Apache-2.0", non_commercial = "CC BY-NC 4.0 (no commercial use)";
  const std::string loger = "none stated; it is built on Pi3, which allows no commercial use";
  return {
      {"da3-small", "depth-anything/DA3-SMALL", kUsualFile, apache},
      {"da3-base", "depth-anything/DA3-BASE", kUsualFile, apache},
      {"da3-large", "depth-anything/DA3-LARGE-1.1", kUsualFile, non_commercial},
      {"dinov2", "facebook/dinov2-small", kUsualFile, apache},
      {"megaloc", "gberton/MegaLoc", kUsualFile, "MIT"},
      {"loger", "Junyi42/LoGeR", "LoGeR/latest.pt", loger},
      {"loger-star", "Junyi42/LoGeR", "LoGeR_star/latest.pt", loger},
      {"vggt", "facebook/VGGT-1B", "", non_commercial},
      {"vggt-omega", "facebook/VGGT-Omega", "vggt_omega_1b_512.pt", "FAIR Noncommercial Research License"},
      {"map-anything-v1", "facebook/map-anything-v1", kUsualFile, non_commercial},
      {"streamrig-nclt", "feixue22/StreamRig", "NCLT-StreamRig.pth", ""},
      {"streamrig-kitti-360", "feixue22/StreamRig", "KITTI360-StreamRig.pth", ""},
  };
}

bool is_weights(const fs::path& name) {
  const fs::path kind = name.extension();
  return kind == ".safetensors" || kind == ".pt" || kind == ".pth" || kind == ".ckpt" ||
         name == "pytorch_model.bin";
}

std::vector<std::string> weights_among(std::vector<std::string> names) {
  if (std::ranges::count(names, kUsualFile) > 0) return {kUsualFile};
  std::erase_if(names, [](const std::string& name) { return !is_weights(name); });
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> weights_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder))
    if (entry.is_regular_file()) names.push_back(entry.path().filename());
  return weights_among(std::move(names));
}

// What a server wrote must not steer the terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
  return text.substr(0, 200);
}

std::string only_one(const std::vector<std::string>& weights, const std::string& holder) {
  if (weights.empty()) throw Error("it holds no .safetensors, .pt, .pth or .ckpt file; see docs/models.md");
  if (weights.size() > 1)
    throw Error("it holds several checkpoints; name one, as in " + holder + '/' + printable(weights[0]));
  return weights[0];
}

// A mistyped path must not be sent to a server.
bool is_repository(const std::string& repository) {
  const fs::path parts = repository;
  const auto is_word = [](const std::string& word) {
    const auto is_plain = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
    };
    return !word.empty() && word[0] != '.' && std::ranges::all_of(word, is_plain);
  };
  return is_word(parts.parent_path()) && is_word(parts.filename()) && !is_weights(parts) &&
         !fs::exists(parts.parent_path());
}

Published identify(const std::string& name) {
  if (name == "salad")
    throw Error(
        "it is not on Hugging Face; get dino_salad.ckpt from github.com/serizba/salad (GPL-3.0), and give "
        "its path");
  const std::size_t end = name.find('/', name.find('/') + 1);
  Published asked{.repository = name.substr(0, end),
                  .file = end == std::string::npos ? "" : name.substr(end + 1)};
  std::string short_names;
  for (const Published& known : published_models()) {
    if (known.short_name == name) return known;
    if (known.repository == asked.repository) asked.licence = known.licence;
    short_names += ' ' + known.short_name;
  }
  if (!is_repository(asked.repository))
    throw Error("there is no such file; give a path, a Hugging Face id, or one of" + short_names);
  return asked;
}

std::optional<fs::path> cached(const HubCache& cache, const Published& model) {
  const std::optional<fs::path> folder = cache.snapshot();
  if (!folder) return std::nullopt;
  const std::vector<std::string> names = model.file.empty() ? weights_in(*folder) : std::vector{model.file};
  return names.size() == 1 && fs::exists(*folder / names[0]) ? std::optional(*folder / names[0])
                                                             : std::nullopt;
}

fs::path find_or_fetch(Published model, const ModelNotices& notices) {
  const auto announce = [&](const std::string& action) {
    const std::string licence =
        model.licence.empty() ? "see https://huggingface.co/" + model.repository : model.licence;
    if (notices.say) notices.say(action + ' ' + model.repository + ". Licence of its weights: " + licence);
  };
  const HubCache cache(model.repository);
  if (const std::optional<fs::path> path = cached(cache, model)) {
    announce("Using");
    return *path;
  }
  const std::unique_ptr<Hub> hub = open_hub();
  const HubListing listing = hub->list(model.repository);
  if (model.file.empty()) model.file = only_one(weights_among(listing.files), model.repository);
  if (model.licence.empty()) model.licence = printable(listing.licence);
  announce("Downloading");
  return cache.fetch(*hub, listing.commit, model.file, notices.proceed);
}

}  // namespace

fs::path resolve_model(const std::string& name, const ModelNotices& notices) {
  try {
    if (fs::is_directory(name)) return fs::path(name) / only_one(weights_in(name), name);
    return fs::exists(name) ? fs::path(name) : find_or_fetch(identify(name), notices);
  } catch (const std::runtime_error& error) {
    throw Error("cannot get the model " + name + ": " + error.what());
  }
}

}  // namespace anyrig
