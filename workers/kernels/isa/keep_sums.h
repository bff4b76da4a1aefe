#pragma once

// Sums are written so that the term that is ready last is added last, which GCC would undo. This is
// a forced include, not a flag, because clang-tidy refuses the flag.
#ifndef __clang__
#pragma GCC optimize("no-tree-reassoc")
#endif
