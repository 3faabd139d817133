// Bytes that pass through in pieces, so that their size does not decide how much memory is used.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "base/cancelled.h"

namespace platen {

/// Gives the next piece, and "" at the end.
using Source = std::function<std::string()>;
/// Takes the next piece. It may throw to stop the sender.
using Sink = std::function<void(std::string_view)>;

/// What flows in and out of some work. Missing input is empty, and output without a sink is dropped.
struct Streams {
  Source input;
  Sink output;
  Sink errors;
  Cancelled cancelled;
};

Source source_of(std::string bytes);
/// The same without a copy, of bytes that outlive it.
Source pieces_of(std::string_view bytes);
Source file_source(const std::filesystem::path& file);
/// Keeps the first `limit` bytes in `text`, which must outlive it.
Sink append_to(std::string& text, std::size_t limit);

/// Runs `produce` on a thread of its own, and gives what it writes to `consume` as its input. When either
/// fails the other is stopped, and the first failure is thrown.
void pipe_between(const std::function<void(const Streams&)>& produce,
                  const std::function<void(const Streams&)>& consume, const Cancelled& cancelled);

}  // namespace platen
