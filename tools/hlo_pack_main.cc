// hlo-pack: gives the buffers of a CSV file offsets within a capacity.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/passes/memory/packing/packer.h"
#include "hoist/passes/memory/packing/validator.h"
#include "hoist/support/byte_size.h"
#include "hoist/support/diagnostic.h"
#include "hoist/support/file.h"
#include "hoist/support/status_macros.h"
#include "hoist/support/version.h"
#include "hoist/tools/cli/console.h"
#include "hoist/tools/cli/flag_set.h"
#include "hoist/tools/pack/buffer_table.h"

namespace hoist {
namespace {

constexpr absl::string_view kUsage = R"(Usage: hlo-pack FILE.csv [flags]

Reads the columns id,lower,upper,size, where a buffer lives in [lower, upper),
and writes them again with an offset, so that buffers alive together do not
overlap. FILE may be - for standard input.

Examples:
  hlo-pack buffers.csv --capacity=1MiB -o packed.csv
  hlo-pack buffers.csv --alignment=64      as low as can be found

Flags:
)";

// A search with a capacity ends at the first fit, so it can afford more.
constexpr int64_t kEffortToFit = 10'000;
constexpr int64_t kEffortToMinimize = 500;

struct Request {
  std::string input;
  std::string output = "-";
  PackingOptions packing = {.effort = -1};
};

std::string WhyNoFit(const Packing& packing, const PackingOptions& options) {
  const std::string best =
      absl::StrCat("the lowest packing found takes ", packing.height);
  if (packing.lower_bound > *options.capacity) {
    return absl::StrCat("cannot fit in ", *options.capacity,
                        " bytes: any packing needs at least ",
                        packing.lower_bound, ", and ", best);
  }
  return absl::StrCat("found no packing in ", *options.capacity,
                      " bytes, though one may exist: the lower bound is ",
                      packing.lower_bound, ", and ", best,
                      "; try an --effort above ", options.effort);
}

absl::Status PackFile(const Request& request, Console& console) {
  const PackingOptions& options = request.packing;
  const std::string file = request.input == "-" ? "<stdin>" : request.input;
  HOIST_ASSIGN_OR_RETURN(const std::string text, ReadFile(request.input));
  HOIST_ASSIGN_OR_RETURN(const BufferTable table, ParseBufferTable(text, file));
  HOIST_ASSIGN_OR_RETURN(const auto output, OutputFile::Open(request.output));
  const absl::StatusOr<Packing> packing = Pack(table.items, options);
  if (!packing.ok()) return LocatedError(file, {}, packing.status().message());
  if (options.capacity && packing->height > *options.capacity) {
    return LocatedError(file, {}, WhyNoFit(*packing, options));
  }
  HOIST_RETURN_IF_ERROR(ValidatePacking(table.items, packing->offsets,
                                        packing->height, options.alignment));
  output->Write(PrintBufferTable(table, packing->offsets));
  HOIST_RETURN_IF_ERROR(output->Commit());
  console.Print(absl::StrCat(table.items.size(), " buffers in ",
                             packing->height, " bytes; the lower bound is ",
                             packing->lower_bound));
  return absl::OkStatus();
}

int Main(absl::Span<const char* const> arguments) {
  Console console("hlo-pack");
  Request request;
  PackingOptions& options = request.packing;
  bool help = false;
  bool version = false;
  FlagSet flags;
  flags.Add("capacity=SIZE",
            "Fit in this many bytes, or fail. Without it, pack as low as can "
            "be found.",
            [&](absl::string_view text) {
              HOIST_ASSIGN_OR_RETURN(options.capacity, ParseByteSize(text));
              return absl::OkStatus();
            });
  flags.AddNumber("alignment=N",
                  "Round offsets and sizes up to multiples of N.", 1,
                  int64_t{1} << 40, options.alignment);
  flags.AddNumber("effort=N",
                  "How long to search, in units of about 3 ms. Default: 10000 "
                  "with a capacity, else 500.",
                  0, 1'000'000'000, options.effort);
  flags.AddText("o=PATH",
                "Where the result goes. It appears whole or not at all.",
                request.output);
  flags.AddSwitch("help", "Print this.", help);
  flags.AddSwitch("version", "Print the version.", version);
  const absl::StatusOr<std::vector<std::string>> files = flags.Parse(arguments);
  if (!files.ok()) return console.Misuse(files.status());
  if (help) return console.Answer(absl::StrCat(kUsage, flags.Help()));
  if (version)
    return console.Answer(absl::StrCat("hlo-pack (Hoist) ", kVersion, "\n"));
  if (files->size() != 1) {
    return console.Misuse(absl::InvalidArgumentError("expected one CSV file"));
  }
  request.input = files->front();
  if (options.effort < 0) {
    options.effort = options.capacity ? kEffortToFit : kEffortToMinimize;
  }
  const absl::Status status = PackFile(request, console);
  return status.ok() ? kExitDone : console.Refuse(status);
}

}  // namespace
}  // namespace hoist

int main(int argc, char** argv) {
  hoist::PrepareProcess();
  return hoist::Main(absl::MakeConstSpan(argv, argc).subspan(1));
}
