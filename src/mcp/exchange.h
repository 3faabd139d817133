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

  /// What a transport adds to the answering. Each part may be left out.
  struct Hooks {
    Admit admit;
    Cancelled hung_up;  ///< Cancels the requests of the stateless revision.
    std::function<void(const Json& notification)> notify;  ///< Sends one ahead of the answer.
  };

  /// Parses the text. Its cancellations take effect, and its requests can be cancelled, from now on.
  Exchange(std::string_view text, InFlight& in_flight, const std::string& scope);

  std::size_t size() const { return entries_.size(); }
  /// Whether answering may wait for a site.
  bool uses_tools() const;

  /// Answers the requests in order.
  Reply run(const Tools& tools, const Hooks& hooks = {}) &&;

 private:
  struct Request {
    Message message;
    InFlight::Flag cancelled;
  };

  static Reply answer_one(Request request, const Tools& tools, const Hooks& hooks);
  void add(Json value, InFlight& in_flight, const std::string& scope);

  bool batch_ = false;
  std::vector<std::variant<Request, RpcError>> entries_;
};

}  // namespace platen::mcp
