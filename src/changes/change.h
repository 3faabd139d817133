// The one path that every write takes: read, guard, record, write, verify.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "changes/journal.h"

namespace platen::changes {

/// What a caller may add to any write.
struct Options {
  bool dry_run = false;
  std::string if_version;
  bool replace_all = false;
  bool asks_first = false;  ///< Of the caller: a write that needs_approval() is refused.
};

enum class Guards : std::uint8_t {
  all,
  partial_edit,  ///< The content was made from the stored content, so it may shrink.
  undo,          ///< The values were stored once, so none of them is questioned.
};

struct Write {
  wordpress::Request request;
  /// Completes the request from the item's open_state_of(), while nobody else can write it. It may throw to
  /// refuse, or return false if there is nothing to write.
  std::function<bool(const Object& state, wordpress::Request& request)> prepare;
  /// Fields that the reply must have beyond the kind's own; "*" for all.
  Strings reply_fields;
  Guards guards = Guards::all;
  bool verify = true;
  /// Put before each path that is reported, to tell the writes of one call apart.
  std::string label;

  std::optional<std::int64_t> undoes;    ///< See Step.
  std::optional<std::int64_t> replaces;  ///< See Step::context.
  bool only_if_unused = false;           ///< For a deletion: refuse if anything refers to the item.
};

/// What the writes of one call have to say, beside their replies.
struct Report {
  std::int64_t change_id = 0;
  Array not_applied;
  Array diff;  ///< Of a dry run.
  Strings no_undo;
  Strings to_approve;   ///< Of a dry run: the writes that needs_approval(), in words.
  std::string version;  ///< Of the item that was written last.

  void add_not_applied(const std::string& path, const std::string& reason);
  /// The keys that an answer has beside its message, whether the call succeeded or not.
  Object describe() const;
};

/// The writes of one call, which the journal keeps, and undo takes back, as one.
class Change {
 public:
  Change(sites::Connection& site, Journal& journal, std::string actor, std::string ability, Options options)
      : site_(site),
        journal_(journal),
        actor_(std::move(actor)),
        ability_(std::move(ability)),
        options_(std::move(options)) {}

  /// WordPress's reply, success or not; in a dry run, the item as it is. Throws an Error if a guard refuses,
  /// the journal cannot be written, or there is no reply.
  wordpress::Reply write(Write write);
  /// Runs the guards of a write, and nothing else.
  void check(Write write);

  sites::Connection& site() { return site_; }
  Journal& journal() { return journal_; }
  const Options& options() const { return options_; }
  Report& report() { return report_; }

 private:
  sites::Connection& site_;
  Journal& journal_;
  std::string actor_;
  std::string ability_;
  Options options_;
  Report report_;
};

}  // namespace platen::changes
