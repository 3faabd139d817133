#include "base/stream.h"

#include <fcntl.h>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <thread>
#include <utility>

#include "base/descriptor.h"

namespace platen {

Source source_of(std::string bytes) {
  const auto kept = std::make_shared<const std::string>(std::move(bytes));
  return [kept, pieces = pieces_of(*kept)] { return pieces(); };
}

Source pieces_of(std::string_view bytes) {
  constexpr std::size_t piece_bytes = 65536;
  return [rest = bytes]() mutable {
    std::string piece(rest.substr(0, piece_bytes));
    rest.remove_prefix(piece.size());
    return piece;
  };
}

Source file_source(const std::filesystem::path& file) {
  return [opened = std::make_shared<Descriptor>(file, O_RDONLY)] { return opened->read_some(); };
}

Sink append_to(std::string& text, std::size_t limit) {
  return [&text, limit](std::string_view piece) {
    text += piece.substr(0, limit - std::min(limit, text.size()));
  };
}

void pipe_between(const std::function<void(const Streams&)>& produce,
                  const std::function<void(const Streams&)>& consume, const Cancelled& cancelled) {
  constexpr std::size_t most_waiting = std::size_t{1} << 20U;
  std::mutex mutex;
  std::condition_variable changed;
  std::string waiting;
  bool is_produced = false;
  std::atomic<bool> is_consumed = false;
  std::exception_ptr failure;

  const auto put = [&](std::string_view piece) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return waiting.size() < most_waiting || is_consumed; });
    if (!is_consumed) waiting += piece;
    changed.notify_all();
  };
  const auto take = [&] {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return !waiting.empty() || is_produced; });
    if (failure) std::rethrow_exception(failure);
    changed.notify_all();
    return std::exchange(waiting, {});
  };
  const auto run = [&](const auto& work, const Streams& streams, auto& is_done) {
    std::exception_ptr thrown;
    try {
      work(streams);
    } catch (...) {
      thrown = std::current_exception();
    }
    const std::scoped_lock lock(mutex);
    if (!failure) failure = thrown;
    is_done = true;
    changed.notify_all();
  };
  {
    const auto stops = [&] { return is_consumed || (cancelled && cancelled()); };
    const std::jthread producer([&] { run(produce, {.output = put, .cancelled = stops}, is_produced); });
    run(consume, {.input = take, .cancelled = cancelled}, is_consumed);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace platen
