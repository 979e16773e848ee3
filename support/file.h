// Reading a file whole, and writing one whole or not at all.

#ifndef HOIST_SUPPORT_FILE_H_
#define HOIST_SUPPORT_FILE_H_

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hoist {

inline constexpr size_t kMaxFileBytes = size_t{2} << 30;

// "-" is standard input. Errors are LocatedErrors that name the file.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// Collects output beside `path` and moves it there on Commit. Until then, and
// after any failure or interruption, whatever was at `path` stays as it was.
// "-" is standard output; that, pipes and devices are written directly.
class OutputFile {
 public:
  static absl::StatusOr<std::unique_ptr<OutputFile>> Open(
      const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // A failure is remembered and reported by Commit.
  void Write(absl::string_view bytes);
  absl::Status Commit();

 private:
  OutputFile() = default;

  std::string shown_path_;
  std::string final_path_;      // Empty when written directly.
  std::string temporary_path_;  // Empty while the file has no name.
  int descriptor_ = -1;
  int error_ = 0;
};

absl::Status WriteFile(const std::string& path, absl::string_view bytes);

// A fresh folder that is removed, with its contents, on destruction.
class ScratchFolder {
 public:
  static absl::StatusOr<std::unique_ptr<ScratchFolder>> Create();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }

 private:
  ScratchFolder() = default;

  std::string path_;
};

}  // namespace hoist

#endif  // HOIST_SUPPORT_FILE_H_
