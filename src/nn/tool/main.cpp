// anyrig-nn: seeds, checks and times the networks, with nothing else of anyrig.

#include <chrono>
#include <iomanip>
#include <iostream>

#include <ATen/Context.h>

#include "nn/catalogue.hpp"
#include "nn/samples.hpp"

namespace anyrig::nn {
namespace {

constexpr const char* kUsage = R"(Usage: anyrig-nn COMMAND ... [OPTION VALUE]...

  list                the networks that can be seeded
  seed NAME FILE      writes a checkpoint of made-up weights, as safetensors
  check MODEL [CASE]  compares the results with those in CASE, or without one, with fp32 on the CPU
  time MODEL          times a call, and for a geometry model a window whose images are already encoded

MODEL is a checkpoint, or a NAME to seed. CASE is a checkpoint that holds "images", RGB in [0, 1] of shape
[views, 3, height, width], and the expected results under their names.

  --device auto|cpu|cuda|cuda:N   --precision auto|fp32|bf16   --threads N   --seed N   --repeats N
  --views N  --width N  --height N   of the made-up images; by default 1280x720 as the network would resize it
  --tolerance X                      the largest relative error that check accepts: 1e-4 in fp32, 0.1 in bf16
)";

struct Arguments {
  std::vector<std::string> words;
  std::map<std::string, std::string> options{
      {"--device", "auto"}, {"--precision", "auto"}, {"--threads", ""}, {"--seed", ""},     {"--repeats", ""},
      {"--views", ""},      {"--width", ""},         {"--height", ""},  {"--tolerance", ""}};

  Arguments(int count, char** given) {
    for (int i = 1; i < count; ++i) {
      const std::string word = given[i];
      if (!word.starts_with("--") || word == "--help")
        words.push_back(word);
      else if (options.contains(word) && ++i < count)
        options[word] = given[i];
      else
        throw Error(word + " is unknown or lacks its value; see `anyrig-nn --help`");
    }
  }

  template <typename Number>
  Number positive(const std::string& option, Number usual) const {
    if (options.at(option).empty()) return usual;
    std::istringstream text(options.at(option));
    Number value{};
    if (!(text >> value) || !text.eof() || value <= 0)
      throw Error(option + " takes a positive number, not " + text.str());
    return value;
  }

  Compute compute() const { return choose_compute(options.at("--device"), options.at("--precision")); }
};

std::unique_ptr<Network> open_network(const Arguments& arguments, const Compute& compute) {
  const std::string& model = arguments.words[1];
  if (model.find_first_of("./") != std::string::npos || std::filesystem::exists(model))
    return load_network(Weights::load(model, compute));
  return seed_network(model, Weights::seeded(arguments.positive("--seed", 1), compute));
}

Tensor made_up_images(const Arguments& arguments, const Network& network) {
  const Size usual = network.input_size({1280, 720});
  const Index views =
      arguments.positive<Index>("--views", dynamic_cast<const PlaceModel*>(&network) != nullptr ? 1 : 2);
  return seeded_images(
      views, {arguments.positive("--width", usual.width), arguments.positive("--height", usual.height)});
}

void seed(const Arguments& arguments) {
  const Weights weights = Weights::seeded(arguments.positive("--seed", 1));
  seed_network(arguments.words[1], weights);
  write_safetensors(arguments.words[2], weights.checkpoint());
}

// On a GPU, it is the second call that runs as graphs.
NamedTensors evaluate_warm(Network& network, const Tensor& images, const Compute& compute) {
  if (compute.device.is_cuda()) network.evaluate(images.flip(-1));
  return network.evaluate(images);
}

void check(const Arguments& arguments) {
  const Compute compute = arguments.compute();
  at::globalContext().setAllowTF32CuDNN(false);  // on a GPU, fp32 must mean fp32 here
  NamedTensors expected;
  Tensor images;
  if (arguments.words.size() == 3) {
    expected = read_checkpoint(arguments.words[2]).tensors;
    images = expected["images"];
    expected.erase("images");
    if (!images.defined() || expected.empty())
      throw Error(arguments.words[2] + " needs \"images\" and a result");
  } else {
    const std::unique_ptr<Network> exact = open_network(arguments, {});
    images = made_up_images(arguments, *exact);
    expected = exact->evaluate(images);
  }
  const NamedTensors results = evaluate_warm(*open_network(arguments, compute), images, compute);
  const double tolerance = arguments.positive("--tolerance", compute.precision == at::kFloat ? 1e-4 : 0.1);
  std::cout << describe(compute) << ": relative error, largest and root mean square\n"
            << std::scientific << std::setprecision(1);
  bool agrees = true;
  for (const auto& [name, truth] : expected) {
    if (!results.contains(name)) throw Error("the network has no result named " + name);
    const double error = relative_error(results.at(name), truth);
    std::cout << "  " << std::left << std::setw(16) << name << error << "  "
              << ((results.at(name) - truth).norm() / truth.norm()).item<double>() << '\n';
    agrees &= error <= tolerance;
  }
  if (!agrees) throw Error(c10::str("the results differ by more than ", tolerance));
}

void print_time(const std::string& what, int repeats, const std::function<void()>& work) {
  for (int i = 0; i < 2; ++i)
    work();  // kernels are compiled on the first call, and graphs captured on the second
  std::vector<double> times_ms;
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times_ms.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times_ms);
  std::cout << "  " << std::left << std::setw(16) << what << std::fixed << std::setprecision(1)
            << times_ms[repeats / 2] << " ms\n";
}

void time(const Arguments& arguments) {
  const Compute compute = arguments.compute();
  const std::unique_ptr<Network> network = open_network(arguments, compute);
  const Tensor images = made_up_images(arguments, *network);
  const int repeats = arguments.positive("--repeats", 3);
  std::cout << describe(compute) << ", images " << images.sizes() << ": median of " << repeats << '\n';
  print_time("whole call", repeats, [&] { network->evaluate(images); });
  if (auto* geometry = dynamic_cast<GeometryModel*>(network.get())) {
    const std::vector<Encoding> views = geometry->encode_each(images);
    print_time("already encoded", repeats, [&] { geometry->infer(views); });
  }
}

void run(const Arguments& arguments) {
  if (const int threads = arguments.positive("--threads", 0); threads > 0) use_threads(threads);
  const std::size_t count = arguments.words.size();
  const std::string command = count > 0 ? arguments.words[0] : "--help";
  if (command == "--help")
    std::cout << kUsage;
  else if (command == "list" && count == 1)
    std::cout << seedable_networks() << '\n';
  else if (command == "seed" && count == 3)
    seed(arguments);
  else if (command == "check" && (count == 2 || count == 3))
    check(arguments);
  else if (command == "time" && count == 2)
    time(arguments);
  else
    throw Error("cannot make sense of the arguments; see `anyrig-nn --help`");
}

}  // namespace
}  // namespace anyrig::nn

int main(int count, char** words) {
  try {
    anyrig::nn::run({count, words});
    return 0;
  } catch (const c10::Error& error) {
    std::cerr << "anyrig-nn: " << error.what_without_backtrace() << '\n';
  } catch (const std::exception& error) {
    std::cerr << "anyrig-nn: " << error.what() << '\n';
  }
  return 1;
}
