#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <memory>

#include "cli/commands.h"
#include "cli/common/device_files.h"
#include "cli/common/device_output.h"
#include "protocol/client/devices.h"
#include "support/files.h"
#include "support/text.h"

namespace rbc::cli {
namespace {

struct Options {
  std::string config;
  handshake::Enrolment enrolment;
  std::vector<std::string> files;
  handshake::ReadoutFormat format = handshake::ReadoutFormat::kAuto;
  std::string provision_path;
  bool json = false;
};

/// The report says how often a handshake stays within each distance up to this.
constexpr int kReportedDistance = 5;
constexpr std::size_t kMaxTotalBytes = std::size_t{256} << 20;
constexpr std::size_t kMaxProvisionBytes = 1 << 20;

std::vector<handshake::Readout> read_all(const Options& options) {
  std::vector<handshake::Readout> readouts;
  std::size_t total = 0;
  for (const std::string& path : options.files) {
    for (handshake::Readout& readout : read_readouts(path, options.format)) {
      total += readout.bytes.size();
      readouts.push_back(std::move(readout));
    }
    if (total > kMaxTotalBytes) {
      throw std::invalid_argument("the readouts are over the limit of 256 MiB in all; use fewer");
    }
  }
  return readouts;
}

bool is_plain_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

/// The provision comes only once, so its file must be known to be writable before the enrolment.
std::string prepare_provision_path(const Options& options) {
  std::string path = options.provision_path;
  if (!path.empty() && file_exists(path) && !options.enrolment.replace) {
    throw std::invalid_argument(printable(path) + " exists; name another file with --provision");
  }
  try {
    if (path.empty()) {
      path = default_provision_path(options.config, options.enrolment.device);
      create_private_folder(path_beside(path, ""));
    }
    if (file_exists(path) && !is_plain_file(path)) {
      throw std::invalid_argument(printable(path) + " is not a plain file");
    }
    const std::string trial = path + ".trial" + std::to_string(getpid());
    create_private_file(trial, "\n");
    unlink(trial.c_str());
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(std::string(error.what()) +
                                "; name a file for the device's provision with --provision");
  }
  return path;
}

/// The daemon did not know the name, so the file is of another pool or of an earlier store, and may
/// be the only copy of its secret.
void set_aside(const std::string& path) {
  std::string kept = path + ".old";
  while (file_exists(kept)) kept += ".old";
  create_private_file(kept, read_file(path, kMaxProvisionBytes));
  std::fprintf(stderr, "rbc: warning: %s was from another enrolment, and is kept as %s\n",
               printable(path).c_str(), printable(kept).c_str());
}

void save(const ProvisionFile& file, const std::string& path, bool replace) {
  try {
    if (!file_exists(path)) return create_private_file(path, to_text(file));
    if (!replace) set_aside(path);
    chmod(path.c_str(), 0600);  // The new file takes the mode of the old.
    replace_file(path, to_text(file));
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error("the device is enrolled, but its provision is lost: " +
                             std::string(error.what()) + "; enrol it again with --replace");
  }
}

struct Report {
  const handshake::Survey& survey;
  const handshake::Provision& provision;
  const std::string& provision_path;

  [[nodiscard]] double cells() const { return 8.0 * survey.image.memory_bytes; }
  [[nodiscard]] double stable() const { return survey.stable_zeros + survey.stable_ones; }

  [[nodiscard]] Json json() const {
    std::vector<double> chances;
    for (int distance = 0; distance <= kReportedDistance; ++distance) {
      chances.push_back(handshake::chance_within(distance, survey.image.error_rate));
    }
    return Json::object()
        .set("device", provision.device)
        .set("readouts", survey.image.readouts)
        .set("cells", std::uint64_t{8} * survey.image.memory_bytes)
        .set("stable_zeros", survey.stable_zeros)
        .set("stable_ones", survey.stable_ones)
        .set("unstable_cells", survey.unstable)
        .set("fixed_cells", survey.fixed)
        .set("usable_cells", survey.usable)
        .set("stability", stable() / cells())
        .set("bias", survey.stable_ones / stable())
        .set("estimated_error_rate", survey.image.error_rate)
        .set("expected_distance", kSeedBits * survey.image.error_rate)
        .set("estimated_chance_within_distance", chances)
        .set("provision_file", provision_path)
        .set("warnings", survey.warnings);
  }

  [[nodiscard]] std::string text() const {
    const handshake::Image& image = survey.image;
    const auto percent = [](double share) { return fixed(100 * share, 1) + "%"; };
    std::string chances;
    for (int distance = 2; distance <= kReportedDistance; ++distance) {
      chances += (chances.empty() ? "" : ", ") + std::to_string(distance) + ": " +
                 percent(handshake::chance_within(distance, image.error_rate));
    }
    std::string text = "Enrolled " + quote(provision.device) + " from " +
                       std::to_string(image.readouts) + " readouts of " +
                       std::to_string(image.memory_bytes) + " bytes.\n";
    text += "  stability  " + percent(stable() / cells()) + " of the cells never flipped\n";
    text += "  bias       " + percent(survey.stable_ones / stable()) + " of those are ones\n";
    text += "  image      " + std::to_string(image.cells.size()) + " of " +
            std::to_string(survey.usable) + " usable cells\n";
    text += "  distance   " + fixed(kSeedBits * image.error_rate, 1) +
            " flips in 256, estimated for the conditions of these readouts\n";
    text += "             within " + chances + "\n";
    return text + "  provision  " + printable(provision_path) + "\n";
  }
};

int run(Options& options) {
  handshake::validate_device_name(options.enrolment.device);
  const wire::Endpoint endpoint = wire::load_endpoint(options.config);
  handshake::Random random;
  const handshake::Survey survey = handshake::survey(read_all(options), random);
  for (const std::string& warning : survey.warnings) {
    std::fprintf(stderr, "rbc: warning: %s\n", warning.c_str());
  }
  options.enrolment.image = survey.image;

  Connection connection(endpoint);
  const std::string path = prepare_provision_path(options);
  const ProvisionFile file{DeviceClient(connection).enroll(options.enrolment),
                           survey.image.memory_bytes};
  save(file, path, options.enrolment.replace);
  const Report report{survey, file.provision, path};
  print(options.json ? report.json().text() + "\n" : report.text());
  return kExitSuccess;
}

}  // namespace

void add_enroll(Command& program) {
  const auto options = std::make_shared<Options>();
  Command command = program.subcommand("enroll", "Enrol a device from readouts of its memory");
  command
      .option("DEVICE", "NAME", "Up to 64 bytes of text", options->enrolment.device,
              Command::Need::kRequired)
      .option("FILE", "FILE", "At least 3 readouts, each after a power cycle; 10 are better",
              options->files, Command::Need::kRequired)
      .config(options->config);
  add_format_flag(command, options->format);
  command
      .flag("--replace", "Enrol a known device again; this ends its key and its padding secret",
            options->enrolment.replace)
      .option("--tenant", "NAME", "Whose gateways may authenticate it (default: this key's)",
              [options](const std::string& text) {
                if (!is_identifier(text)) throw std::invalid_argument(std::string(kIdentifierRule));
                options->enrolment.tenant = text;
              })
      .option("--provision", "FILE",
              "Where to write what goes into the device (default: devices/DEVICE.yaml beside the "
              "--config file)",
              options->provision_path)
      .flag("--json", "Print the report as JSON", options->json)
      .examples("  rbc enroll lamp readouts/*.hex --config pool/client.yaml")
      .action([options] { return run(*options); });
}

}  // namespace rbc::cli
