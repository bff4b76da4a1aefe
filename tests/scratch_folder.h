#pragma once

#include <ftw.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include "support/files.h"

namespace rbc {

/// A temporary folder that goes, with all in it, when the test ends.
class ScratchFolder {
 public:
  ScratchFolder() : path_(::testing::TempDir() + "rbc-XXXXXX") {
    EXPECT_NE(mkdtemp(path_.data()), nullptr);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    const auto remove = [](const char* path, const struct stat*, int, FTW*) {
      return std::remove(path);
    };
    nftw(path_.c_str(), remove, 8, FTW_DEPTH | FTW_PHYS);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Writes a file, making its folders, and returns its path.
  std::string write(const std::string& name, const std::string& content) const {
    std::string file = path_ + "/" + name;
    create_private_folder(path_beside(file, ""));
    std::ofstream(file) << content;
    return file;
  }

 private:
  std::string path_;
};

}  // namespace rbc
