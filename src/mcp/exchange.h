#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <variant>
#include <vector>

#include "mcp/message.h"
#include "mcp/tools.h"

namespace platen::mcp {

inline constexpr std::size_t max_batch_length = 100;

/// The requests being answered, so that a later message can cancel one.
class InFlight {
 public:
  using Flag = std::shared_ptr<std::atomic<bool>>;

  /// The flag is set if the request is cancelled while it is held. Ids are unique within a `scope`.
  Flag open(const std::string& scope, const Json& id);
  void cancel(const std::string& scope, const Json& id);

 private:
  std::mutex mutex_;
  std::multimap<std::pair<std::string, std::string>, std::weak_ptr<std::atomic<bool>>> flags_;
};

struct Reply {
  int http_status = 202;
  std::optional<Json> body;
};

/// What a transport received at once, a message or a batch, and its answer.
class Exchange {
 public:
  /// A transport's own rules for a request. Throws RpcError.
  using Admit = std::function<void(const Message&)>;

  /// Parses the text. Its cancellations take effect, and its requests can be cancelled, from now on.
  Exchange(std::string_view text, InFlight& in_flight, const std::string& scope);

  std::size_t size() const { return entries_.size(); }
  /// Whether answering may wait for a site.
  bool uses_tools() const;

  /// Answers the requests in order. `hung_up` cancels those of the stateless revision.
  Reply run(const Tools& tools, const Admit& admit = {}, const Cancelled& hung_up = {}) &&;

 private:
  struct Request {
    Message message;
    InFlight::Flag cancelled;
  };

  static Reply answer_one(Request request, const Tools& tools, const Admit& admit, const Cancelled& hung_up);
  void add(Json value, InFlight& in_flight, const std::string& scope);

  bool batch_ = false;
  std::vector<std::variant<Request, RpcError>> entries_;
};

}  // namespace platen::mcp
