#pragma once

#include <gtest/gtest.h>

#include <exception>
#include <string>

#define EXPECT_SAYS(text, words) EXPECT_PRED_FORMAT2(testing::IsSubstring, words, text)

namespace rbc::cuda {

template <class Call>
std::string error_of(Call call) {
  try {
    call();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace rbc::cuda
