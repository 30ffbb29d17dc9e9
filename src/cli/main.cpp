// The command line's grammar. CLI11 is slow to compile, so no other file includes it.

#include <iostream>
#include <memory>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/model_notices.hpp"
#include "cli/train_command.hpp"

namespace anyrig {
namespace {

// Adds a subcommand that calls `function`, and returns it with the arguments that its options should fill.
template <class Arguments>
std::pair<CLI::App&, Arguments&> add_command(CLI::App& app, const std::string& name,
                                             const std::string& purpose, void (*function)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  return {*app.add_subcommand(name, purpose)->callback([=] { function(*arguments); }), *arguments};
}

void add_recording_options(CLI::App& command, RecordingOptions& options) {
  command
      .add_option("input", options.inputs,
                  "A dataset or bag; or per camera a video, image folder, device or rtsp://")
      ->type_name("PATH")
      ->required();
  command.add_option("--calib", options.calibration, "The cameras' calibration, such as a Kalibr camchain")
      ->type_name("FILE");
  command
      .add_option("--calib-unit", options.calibration_unit, "Of its lengths: m, cm, mm, or so many metres")
      ->type_name("UNIT");
  command.add_option("--topics", options.topics, "A bag's cameras in order, and camera 0's depth")
      ->type_name("TOPIC")
      ->delimiter(',');
  command.add_flag("--side-by-side", options.side_by_side,
                   "Each image's left and right halves are two cameras");
  command.add_option("--mask", options.masks, "For each camera an image, black where to ignore it, or none")
      ->type_name("FILE");
  command.add_option("--depth", options.depth, "A folder of camera 0's depth images")->type_name("DIR");
  command.add_option("--depth-scale", options.depth_units_per_m,
                     "Depth units per metre: 1000 for millimetres");
  command.add_option("--fps", options.fps, "Frame rate of images whose names are not times");
}

void add_output_options(CLI::App& command, std::filesystem::path& output, bool& overwrite) {
  command.add_option("-o,--output", output, "The folder for the results")->type_name("DIR")->required();
  command.add_flag("--overwrite", overwrite, "Replace earlier results in that folder");
}

void add_baseline_option(CLI::App& command, std::optional<double>& baseline_m) {
  command.add_option("--baseline", baseline_m, "Without a calibration: the distance between cameras 0 and 1")
      ->type_name("METRES");
}

void add_threads_option(CLI::App& command, std::optional<int>& threads) {
  command.add_option("--threads", threads, "At most this many; the results do not depend on it")
      ->check(CLI::Range(1, 1024));
}

CLI::Option* add_tls_option(CLI::App& command, std::optional<fleet::Tls>& tls) {
  const auto set = [&tls](const std::array<std::string, 3>& files) { tls = {files[0], files[1], files[2]}; };
  return command
      .add_option_function<std::array<std::string, 3>>(
          "--tls", set, "The fleet's authority, and this side's certificate and key")
      ->type_name("CA CERT KEY");
}

// Returns --fleet.
CLI::Option* add_fleet_options(CLI::App& command, FleetArguments& arguments) {
  auto* fleet = command.add_option("--fleet", arguments.endpoint, "Send the map to this server or router");
  auto* name = command.add_option("--name", arguments.name, "This robot's name in the fleet")->needs(fleet);
  command.add_option("--fleet-wait", arguments.patience_s, "Seconds to wait for the server at the end [30]")
      ->needs(fleet);
  add_tls_option(command, arguments.tls)->needs(fleet);
  return fleet->type_name("HOST:PORT")->needs(name);
}

void add_device_options(CLI::App& command, NetworkOptions& networks) {
  command.add_option("--device", networks.device, "Where networks run: auto, cpu, cuda or cuda:N")
      ->capture_default_str();
  command
      .add_option("--precision", networks.precision, "Of networks; auto is bf16 where the hardware has it")
      ->check(CLI::IsMember({"auto", "fp32", "bf16"}))
      ->capture_default_str();
  networks.notices = terminal_notices();
}

void add_streamrig_options(CLI::App& command, StreamRigSettings& settings) {
  command
      .add_option("--front-end", settings.front_end, "StreamRig's, for a published model [map-anything-v1]")
      ->type_name("MODEL");
  command.add_option("--block", settings.block, "StreamRig's rigs from anchor to anchor [the model's]")
      ->check(CLI::Range(2, 4096));
  command.add_flag("--long-history", settings.long_history,
                   "StreamRig keeps only a quarter of older rigs' tokens");
}

// anyrig run
void add_run(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "run", "Turn a recording into a trajectory and a map", run_command);
  add_recording_options(command, arguments.recording);
  add_output_options(command, arguments.output, arguments.overwrite);
  add_baseline_option(command, arguments.baseline_m);
  command.add_option("--map", arguments.map, "Start in an earlier run's map, which is left unchanged")
      ->type_name("RUN");
  command.add_option("--odometry", arguments.networks.odometry, "All but sparse need --model")
      ->check(CLI::IsMember({"sparse", "window", "streamrig"}))
      ->capture_default_str();
  command
      .add_option("--model", arguments.networks.model,
                  "A geometry network or StreamRig: a short name, a Hugging Face id or a path")
      ->type_name("MODEL");
  command
      .add_option("--place-model", arguments.networks.place_model,
                  "Recognise places with DINOv2, SALAD or MegaLoc, given likewise")
      ->type_name("MODEL");
  add_device_options(command, arguments.networks);
  add_streamrig_options(command, arguments.networks.streamrig);
  command.add_flag("--dense", arguments.dense, "Find depth for each keyframe, and fuse it into one surface");
  command.add_flag("--odometry-only", arguments.odometry_only,
                   "No place recognition and no final refinement");
  add_fleet_options(command, arguments.fleet);
  command.add_flag("--fixed-calibration", arguments.fixed_calibration,
                   "Use the calibration exactly as given");
  command
      .add_option_function<std::string>(
          "--view", [&view = arguments.view](const std::string& target) { view = target; },
          "Stream to Rerun: a viewer on this machine [port 9876], or a file")
      ->type_name("[PORT|FILE.rrd]")
      ->expected(0, 1);
  add_threads_option(command, arguments.threads);
}

// anyrig calibrate
void add_calibrate(CLI::App& app) {
  auto [command, arguments] = add_command(
      app, "calibrate", "Find a calibration, or check and repair one on every frame", calibrate_command);
  add_recording_options(command, arguments.recording);
  add_output_options(command, arguments.output, arguments.overwrite);
  add_baseline_option(command, arguments.baseline_m);
  add_threads_option(command, arguments.threads);
}

// anyrig merge
void add_merge(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "merge", "Join the runs of several robots or days into one map", merge_command);
  command.add_option("runs", arguments.runs, "The runs' folders, which name the robots")
      ->type_name("RUN")
      ->required();
  command
      .add_option("--model", arguments.networks.model, "A network for the places that matching cannot relate")
      ->type_name("MODEL");
  add_device_options(command, arguments.networks);
  add_output_options(command, arguments.output, arguments.overwrite);
  add_threads_option(command, arguments.threads);
}

// anyrig serve
void add_serve(CLI::App& app) {
  auto [command, arguments] = add_command(app, "serve", "Join the maps of robots as they run", serve_command);
  add_output_options(command, arguments.output, arguments.overwrite);
  auto* listen = command.add_option("--listen", arguments.listen, "[127.0.0.1:7447]")->type_name("HOST:PORT");
  command.add_option("--router", arguments.router, "Connect to this Zenoh router instead")
      ->type_name("HOST:PORT")
      ->excludes(listen);
  add_tls_option(command, arguments.tls);
  command.add_option("--robots", arguments.robots, "Stop once this many have finished")
      ->check(CLI::PositiveNumber);
  command.add_flag("--dense", arguments.dense, "Ask the robots for their depth, and fuse it");
  command.add_flag("--pictures", arguments.pictures, "Ask for the keyframe pictures that networks use");
}

// anyrig send
void add_send(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "send", "Send a fleet's server what it lacks of a stored map", send_command);
  command.add_option("run", arguments.run, "A run's folder, or its map.db")->type_name("RUN")->required();
  add_fleet_options(command, arguments.fleet)->required();
}

// anyrig export
void add_export(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "export", "Write the results of a stored map, even a killed run's", export_command);
  command.add_option("run", arguments.run, "A run's folder, or its map.db")->type_name("RUN")->required();
  ExportOptions& options = arguments.options;
  add_output_options(command, arguments.output, options.overwrite);
  const auto add_list = [&command = command](const char* flag, auto& values, const char* type,
                                             const char* help) {
    command.add_option(flag, values, help)->type_name(type)->delimiter(',')->allow_extra_args(false);
  };
  add_list("--format", options.formats, "NAME,...", "Also write tum, kitti, euroc, colmap or grid");
  add_list("--camera", options.cameras, "N,...", "The cameras for those trajectories and COLMAP [all]");
  command.add_option("--robot", options.robot, "Whose trajectory.tum and world, in a merged map")
      ->type_name("NAME");
  command.add_flag("--level", options.level, "Turn the world so that z is up and the ground is at 0");
  add_list("--up", options.up, "X,Y,Z", "Level by this direction in the run's world, not by the ground");
  command.add_option("--camera-height", options.camera_height_m, "Of camera 0; gives one camera its metres")
      ->type_name("METRES");
  command.add_option("--cell", options.cell_m, "The grid's resolution [to suit the scene]")
      ->type_name("METRES");
  add_list("--obstacle-heights", options.obstacle_heights_m, "LOW,HIGH", "What the grid counts [0.15,2]");
}

// anyrig info
void add_info(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "info", "Say how a recording, calibration or map is understood", info_command);
  add_recording_options(command, arguments.recording);
  command.add_flag("--json", arguments.json, "Print JSON");
}

// anyrig eval
void add_eval(CLI::App& app) {
  auto [command, arguments] = add_command(app, "eval", "Score a trajectory against the truth", eval_command);
  command.add_option("estimate", arguments.estimate, "A TUM or KITTI trajectory")
      ->type_name("FILE")
      ->required();
  command.add_option("truth", arguments.truth, "The true one")->type_name("FILE")->required();
  command.add_flag("--scale", arguments.scale, "Fit a scale too, as one camera needs");
  command.add_option("--max-gap", arguments.max_gap_s, "Seconds by which paired poses may differ [0.01]")
      ->check(CLI::Range(0.0, 1e3));
  command.add_flag("--json", arguments.json, "Print JSON");
  auto* plot = command.add_option("--plot", arguments.plot, "Where the SVG goes [ESTIMATE_error.svg]");
  command.add_flag("--no-plot", arguments.no_plot, "Write no plot")->excludes(plot->type_name("FILE"));
}

// anyrig simulate
void add_simulated_faults(CLI::App& command, SimulateArguments& arguments) {
  const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
    return command.add_option(flag, value, help)->type_name(type)->delimiter(',')->group("FAULTS");
  };
  add("--phase", arguments.phases_s, "S,...", "When each camera first fires");
  add("--clock-offset", arguments.clock_offsets_s, "S,...", "How far each camera's clock lags camera 0's");
  add("--noise", arguments.noise_grey, "GREY", "Standard deviation of pixel noise");
  add("--exposure", arguments.exposure_stops, "STOPS", "How far the exposure wanders and jumps");
  add("--drop", arguments.dropped_share, "SHARE", "Share of images to leave out");
  add("--traffic", arguments.traffic_per_s, "RATE", "Cars or people that pass per second");
  add("--lorry", arguments.lorries_s, "S,...", "When a lorry crosses the view");
  add("--cover", arguments.covers, "CAM,FROM_S,UNTIL_S", "Black out a camera");
  add("--drift", arguments.drift_deg_per_sqrt_s, "DEG", "Random walk of the mounts, per root second");
  add("--knock", arguments.knocks, "CAM,S,RX,RY,RZ", "Turn a camera suddenly, by degrees");
}

void add_simulate(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "simulate", "Render a recording with exact truth", simulate_command);
  command.add_option("-o,--output", arguments.output, "The recording's folder")->type_name("DIR")->required();
  command.add_flag("--overwrite", arguments.overwrite, "Replace an earlier recording");
  command.add_option("--world", arguments.world, "[streets]")
      ->check(CLI::IsMember({"streets", "room", "corridors"}));
  command.add_option("--seed", arguments.seed, "Chooses the world, the path and the faults");
  command.add_option("--rig", arguments.rig, "mono, stereo, kitti-360, ring, handheld, or a calibration")
      ->type_name("NAME|FILE");
  command.add_option("--size", arguments.size, "Factor on the images' width and height")
      ->check(CLI::Range(0.02, 8.0));
  auto* path =
      command.add_option("--path", arguments.path, "Camera 0's poses, TUM or KITTI")->type_name("FILE");
  command.add_option("--layout", arguments.layout, "Build the world around this path instead")
      ->type_name("FILE");
  command.add_option("--length", arguments.length_m, "Metres to travel")->check(CLI::Range(0.01, 5e4));
  command.add_flag("--loop", arguments.loop, "Drive around a block and over the start again")->excludes(path);
  command.add_option("--fps", arguments.fps, "One frame rate, or one for each camera [10]")->delimiter(',');
  auto* depth = command.add_flag("--depth", arguments.depth, "Also write camera 0's depth, in 16 bits");
  command
      .add_option("--depth-scale", arguments.depth_units_per_m, "Units per metre [256 in streets, else 1000]")
      ->check(CLI::Range(1, 65535))
      ->needs(depth);
  command.add_option("--format", arguments.format, "[png]")->check(CLI::IsMember({"png", "pgm"}));
  command.add_option("--threads", arguments.threads, "[all cores]")->check(CLI::Range(1, 1024));
  add_simulated_faults(command, arguments);
}

// anyrig train
void add_training_options(CLI::App& command, TrainingOptions& options, std::optional<int>& threads) {
  add_output_options(command, options.output, options.overwrite);
  command.add_option("--steps", options.steps, "[to suit the model]")->check(CLI::Range(1, 100'000'000));
  command.add_option("--seed", options.seed, "Chooses the samples");
  command.add_option("--device", options.device, "auto, cpu, cuda or cuda:N [auto]");
  command.add_option("--precision", options.precision, "auto, fp32 or bf16 [auto]");
  command.add_option("--threads", threads, "[all cores]")->check(CLI::Range(1, 1024));
}

void add_train_streamrig(CLI::App& train) {
  auto [command, arguments] =
      add_command(train, "streamrig", "Teach --odometry streamrig a rig", train_streamrig_command);
  const auto add = [&command = command](const char* flag, auto& value, const char* type, const char* help) {
    return command.add_option(flag, value, help)->type_name(type);
  };
  StreamRigOptions& options = arguments.options;
  add("recording", arguments.recordings, "PATH", "Finished runs, or recordings with true poses")->required();
  add_training_options(command, options.training, arguments.threads);
  add("--validate", arguments.unseen, "PATH", "More of them, kept unseen [the last sixth of each]");
  add("--calib", arguments.calibration, "FILE", "The cameras' calibration");
  add("--poses", arguments.poses, "FILE", "Camera 0's true poses, one file for each recording");
  add("--front-end", arguments.front_end, "MODEL", "DINOv2, or map-anything-v1 [facebook/dinov2-small]");
  auto* first = add("--stage1-steps", options.first_stage_steps, "N", "0 drops Stage I");
  add("--start", options.start, "FILE", "An earlier model, in place of Stage I")
      ->excludes(first->check(CLI::Range(0, 100'000'000)));
  add("--window", options.longest_window, "N", "The most rigs in a sample")->check(CLI::Range(2, 512));
  add("--gap", options.max_gap, "N", "The most frames between them")->check(CLI::Range(1, 100));
  command.add_flag("--long-history", options.long_history, "Keep only a quarter of the tokens of older rigs");
}

void add_train_magma(CLI::App& train) {
  auto [command, arguments] =
      add_command(train, "magma", "Teach a small MAGMA to register submaps", train_magma_command);
  command
      .add_option("recording", arguments.recordings,
                  "With depth and true poses; the last of several is kept unseen")
      ->type_name("PATH")
      ->required();
  add_training_options(command, arguments.options, arguments.threads);
  command
      .add_option("--depth-scale", arguments.depth_units_per_m,
                  "Units per metre in each recording's folder named depth")
      ->check(CLI::PositiveNumber);
  command.add_option("--calib", arguments.calibration, "The cameras' calibration")->type_name("FILE");
  command.add_option("--encoder", arguments.encoder, "A DINOv2 [facebook/dinov2-small]")->type_name("MODEL");
}

void add_train(CLI::App& app) {
  CLI::App& train = *app.add_subcommand("train", "Train a network")->require_subcommand(1);
  add_train_streamrig(train);
  add_train_magma(train);
}

void add_commands(CLI::App& app) {
  // Making maps.
  add_run(app);
  add_calibrate(app);
  add_merge(app);
  add_serve(app);
  add_send(app);
  add_export(app);

  // Looking at inputs and results.
  add_info(app);
  add_eval(app);

  // Learning.
  add_train(app);

  // Testing.
  add_simulate(app);
}

void run_command_line(int argc, char** argv) {
  CLI::App app("Trajectories and maps from any set of cameras.", "anyrig");
  app.set_version_flag("--version", "anyrig " ANYRIG_VERSION);
  app.require_subcommand(0, 1);
  add_commands(app);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) std::cout << app.help();
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    // A mistyped flag often makes a required one go missing too; the typo is the cause.
    const std::vector<std::string> unknown = app.remaining(true);
    const std::string problem = unknown.empty() ? error.what() : "unknown argument " + unknown[0];
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    throw std::runtime_error(problem + "; see `anyrig " + command + "--help`");
  }
}

}  // namespace
}  // namespace anyrig

int main(int argc, char** argv) {
  try {
    anyrig::run_command_line(argc, argv);
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return anyrig::interrupted() ? 130 : 0;  // the shell's status for Ctrl-C
  } catch (const std::exception& error) {
    std::cerr << "anyrig: " << error.what() << '\n';
    return 1;
  }
}
